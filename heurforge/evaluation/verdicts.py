"""When paired runs show that a challenger is better, clearly worse, or worth more runs.

There are two ways to be better: a smaller gap, or a saving (time, or code) at a gap that is no larger. Amounts of gap
are shares of the holder's mean gap.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from heurforge.evaluation.estimates import PairedRuns
from heurforge.evaluation.scores import Pair

BOTH, QUALITY, SPEED = "both", "quality", "speed"

LEAST_GAIN, WORTH_RUNS = 0.02, 0.04
"""A smaller gain is none, and one that cannot reach the second gets no more runs."""
TOLERANCE, MOST_LOSS = 0.05, 0.15
"""A gap is no larger if the estimated loss is within the first, and a 95% bound on the loss within the second."""
LEAST_REACH = 0.18
"""Over the root of the number of pairs. Nor do a few ties show that there is no gain: it takes about twenty."""
LEAST_SAVING, TIME_TOLERANCE, MUCH_FASTER = 0.05, 0.10, 0.8
LEAST_TIES = 12
"""Fewer pairs cannot show that a gap is no larger: a change may do harm on some instances only."""
SELECTING, DROPPING, HOPING, TIMING = 0.12, 0.003, 0.06, 0.01
"""The levels of one-sided t tests."""
LOOKS = {0.5: 0.003, 1: 0.005, 2: 0.005, 4: 0.01, 6: 0.015, 9: 0.02, 12: 0.02}
"""After how many batches of fresh runs a confirmation is tested, and at what level. Together they stay under 5%."""
WORTH_OF_TIME = 0.25
"""The share of the gap that being e times as fast is worth when near misses are ranked."""
USUAL_GAIN = 0.15
"""How far true gains are taken to spread around zero. An estimate with a larger error is mostly noise."""


@dataclass(frozen=True)
class Rule:
    goal: str = BOTH
    debt: float = 0.0
    """The tolerance that earlier holders of the place have used up, so that small losses cannot add up."""
    shorter: bool = False
    """Whether the challenger is a refactor, whose shorter code counts as a saving."""
    same_mechanism: bool = False
    """Any schedule gets a smaller gap from more time, so its gap must shrink by more than its time grows."""
    metric: str | None = None
    """The measure of how soon a solver converges, which helps to rank near misses."""

    def better(self, runs: PairedRuns, alpha: float) -> str | None:
        """The way in which the challenger is better, if it is."""
        if self._smaller_gap(runs, alpha):
            return "a smaller gap"
        if self._saves(runs) and self._no_larger_gap(runs):
            return f"{'faster' if self._faster(runs) else 'shorter code'}, with no larger gap"
        return None

    def promising(self, runs: PairedRuns) -> bool:
        """Whether it looks good enough to be put to the test on fresh runs."""
        return self._smaller_gap(runs, SELECTING) or (self._saves(runs) and runs.gain.mean >= -MOST_LOSS * runs.gap)

    def stands_out(self, runs: PairedRuns) -> bool:
        """A stricter `promising`, for one group's runs: some group looks promising by chance under most solvers."""
        much_faster = self._faster(runs) and runs.time_ratio <= MUCH_FASTER and runs.gain.mean >= 0
        return much_faster or self._smaller_gap(runs, SELECTING / 4)

    def hopeful(self, runs: PairedRuns) -> bool:
        """Whether more runs may well show it to be better."""
        if self._saves(runs):
            return runs.gain.high(HOPING / 2) >= -self._tolerance(runs)
        reach = max(runs.gain.reach(HOPING), LEAST_REACH * runs.gap / math.sqrt(runs.count))
        return self._time_allowed(runs) and runs.gain.mean + reach >= WORTH_RUNS * runs.gap

    def clearly_worse(self, runs: PairedRuns) -> str | None:
        """The way in which the challenger is worse beyond reasonable doubt, if it is."""
        allowed = self._tolerance(runs) if self._saves(runs) else 0.0
        if runs.damped_gain.high(DROPPING) < -allowed:
            return "a larger gap"
        slower = runs.speedup.high(DROPPING) < 0 and runs.time_ratio > 1 + TIME_TOLERANCE
        if slower and not self._time_allowed(runs):
            return "slower"
        return None

    def merit(self, runs: PairedRuns, pairs: Sequence[Pair]) -> float:
        """Ranks near misses: the relative gain, drawn towards zero as far as it is uncertain, plus time saved."""
        trust = 1 / (1 + (runs.gain.error / runs.gap / USUAL_GAIN) ** 2)
        merit = trust * runs.gain.mean / runs.gap
        if self.goal == QUALITY:
            return merit
        return merit + WORTH_OF_TIME * (runs.speedup.mean + self._sooner(pairs))

    def debt_after(self, runs: PairedRuns) -> float:
        """A gain pays off what earlier steps lost, but buys no credit."""
        return max(0.0, self.debt - runs.gain.mean / runs.gap)

    def _sooner(self, pairs: Sequence[Pair]) -> float:
        """The challenger's lead in the metric, from -1 to 1. tLDR is over log time, where early gains count."""
        if self.metric is None:
            return 0.0
        metric = "log-time-tldr" if self.metric == "tldr" else self.metric
        before, after = (fmean(pair[side].efficiency(metric) for pair in pairs) for side in (0, 1))
        return (after - before) / (abs(before) + abs(after) or 1.0)

    def _smaller_gap(self, runs: PairedRuns, alpha: float) -> bool:
        clear = runs.damped_gain.low(alpha) > 0 and runs.gain.mean >= LEAST_GAIN * runs.gap
        return clear and self._time_allowed(runs)

    def _no_larger_gap(self, runs: PairedRuns) -> bool:
        bounded = runs.damped_gain.low(0.05) >= -MOST_LOSS * runs.gap
        return runs.count >= LEAST_TIES and bounded and runs.gain.mean >= -self._tolerance(runs)

    def _saves(self, runs: PairedRuns) -> bool:
        return self._faster(runs) or (self.shorter and runs.time_ratio <= 1 + TIME_TOLERANCE)

    def _faster(self, runs: PairedRuns) -> bool:
        clear = runs.speedup.low(TIMING) > 0 and runs.speedup.mean >= LEAST_SAVING
        return self.goal != QUALITY and clear and runs.time_ratio <= 1 - LEAST_SAVING

    def _time_allowed(self, runs: PairedRuns) -> bool:
        if self.goal == QUALITY or runs.time_ratio <= 1 + TIME_TOLERANCE:
            return True
        gap_ratio = 1 - runs.gain.mean / runs.gap
        return self.goal == BOTH and (not self.same_mechanism or gap_ratio * runs.time_ratio < 1)

    def _tolerance(self, runs: PairedRuns) -> float:
        return 0.0 if self.goal == QUALITY else max(0.0, TOLERANCE - self.debt) * runs.gap
