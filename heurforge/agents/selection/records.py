"""One challenger's paired runs against the best solver, and the stage that they put it in."""

import asyncio
import math
from collections import Counter
from dataclasses import dataclass, field

from heurforge.agents.selection.standings import Challenger, Stage
from heurforge.evaluation.estimates import Difference, PairedRuns
from heurforge.evaluation.scores import Pair, means
from heurforge.evaluation.verdicts import LOOKS, Rule
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Outcome
from heurforge.store.runs import Case

BETTER, WORSE, UNDECIDED = "better", "worse", "undecided"
FEWEST_PAIRS = 4
RESCORED_EVERY = 12
"""After this many pairs, all are scored again, since references may have moved."""
MOST_BATCHES = 6
"""A challenger that does not look promising after this many batches gets no more runs."""
PATIENT_LOOKS = 2
"""An agent waits for this many looks at a confirmation. Then it goes on, and so does the confirmation."""


@dataclass(frozen=True)
class Sizes:
    batch: int
    training: int
    """The instances that select a challenger."""
    confirming: int
    """Those that confirm one: training and validation instances."""


@dataclass(eq=False)
class Record:
    challenger: Challenger
    solver: Solver
    sizes: Sizes
    rule: Rule
    cases: list[Case] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    runs: PairedRuns = field(default_factory=lambda: PairedRuns([]))
    under_way: list[int] = field(default_factory=list)
    """The instances of its rounds that have begun and not ended."""
    waiter: asyncio.Future[Outcome] | None = None

    @property
    def confirming(self) -> bool:
        return self.challenger.stage == Stage.CONFIRMING

    @property
    def waited_for(self) -> bool:
        return self.waiter is not None and not self.waiter.done()

    def add(self, pairs: list[tuple[Case, Pair]]) -> None:
        self.cases += [case for case, _ in pairs]
        self.pairs += [pair for _, pair in pairs]
        if len(self.pairs) % RESCORED_EVERY == 0:
            self.differences.clear()
        self.differences += map(Difference.of, self.pairs[len(self.differences) :])
        self.runs = PairedRuns(self.differences)

    def wants_runs(self) -> bool:
        """A first round goes alone, since it may fail to compile. Only the end of a round moves it to another stage."""
        challenger, planned = self.challenger, len(self.pairs) + len(self.under_way)
        if challenger.stage == Stage.RESTING or (self.under_way and not self.pairs):
            return False
        if not self.under_way:
            return True
        if self.confirming:
            return planned < challenger.selected_on + self._look()[0]
        return planned < self.sizes.batch * (1 if challenger.stage == Stage.SCREENING else MOST_BATCHES)

    def visits(self) -> Counter[int]:
        """How often each instance has run, or is running, in the present stage."""
        first = self.challenger.selected_on if self.confirming else 0
        return Counter([case.instance for case in self.cases[first:]] + self.under_way)

    def optimism(self) -> float:
        """Its merit if the runs so far have been unlucky by one standard error."""
        return self.challenger.merit + min(1.0, self.runs.gain.error / self.runs.gap)

    def advance(self, *, early: bool) -> Outcome | None:
        """Moves to the stage that the runs call for. Returns an outcome if that is news."""
        challenger, runs, rule = self.challenger, self.runs, self.rule
        screened = runs.count >= self.sizes.batch
        may_stop = screened or (early and runs.count >= FEWEST_PAIRS)
        if may_stop and (way := rule.clearly_worse(runs)):
            return self.outcome(WORSE, way)
        if self.confirming:
            return self._confirm()
        halfway = screened or (early and runs.count >= max(self.sizes.batch / 2, 2 * FEWEST_PAIRS))
        if halfway and (rule.promising(runs) if screened else rule.better(runs, LOOKS[0.5])):
            challenger.stage, challenger.selected_on, challenger.looks = Stage.CONFIRMING, runs.count, 0
            return None if self.waited_for else self.outcome(UNDECIDED, "it looks better, and is being confirmed")
        if halfway and not rule.hopeful(runs):
            if runs.damped_gain.high(0.025) < 0:
                return self.outcome(WORSE, "a larger gap")
            return self._rest("more runs are unlikely to show a gain")
        if screened and runs.needs_new_instances(self.sizes.training):
            return self._rest(too_few(runs))
        if runs.count >= MOST_BATCHES * self.sizes.batch:
            return self._rest(f"no clear gain; {too_few(runs)}")
        if screened and (challenger.stage == Stage.SCREENING or runs.count % self.sizes.batch == 0):
            challenger.stage = Stage.UNDECIDED
            return self.outcome(UNDECIDED, "it gets more runs when there is room")
        return None

    def outcome(self, verdict: str, reason: str) -> Outcome:
        challenger, runs = self.challenger, self.runs
        before, after = (means([pair[side] for pair in self.pairs]) for side in (0, 1))
        reach = runs.gain.reach(0.025)
        margin = f" ± {reach:.3%}" if math.isfinite(reach) else ""
        challenger.merit = self.rule.merit(runs, self.pairs)
        challenger.figures = (
            f"gap {before['gap']:.3%} to {after['gap']:.3%}, a change of {0 - runs.gain.mean:+.3%}{margin}; "
            f"{before['seconds']:.3g} s to {after['seconds']:.3g} s; {runs.count} pairs on {runs.gain.count} instances"
        )
        summary = {
            "verdict": verdict,
            "parent": before,
            "child": after,
            "change": -runs.gain.mean / runs.gap,
            "gain": 0.0 if verdict == WORSE else max(0.0, challenger.merit - challenger.inherited),
        }
        said = reason if verdict == BETTER else f"{verdict}: {reason}"
        status = ACCEPTED if verdict == BETTER else REJECTED
        return Outcome(status, f"{said} ({challenger.figures})", list(self.cases), summary)

    def _confirm(self) -> Outcome | None:
        challenger, (needed, alpha) = self.challenger, self._look()
        if len(self.pairs) < challenger.selected_on + needed:
            return None
        fresh = PairedRuns.of(self.pairs[challenger.selected_on :])
        challenger.looks += 1
        if way := self.rule.better(fresh, alpha):
            return self.outcome(BETTER, f"{way}, confirmed on {fresh.count} fresh pairs")
        if not self.rule.hopeful(self.runs):
            return self._rest("it looked better, but fresh runs did not bear that out")
        if challenger.looks == len(LOOKS) or fresh.needs_new_instances(self.sizes.confirming):
            return self._rest(f"it looks better, but {too_few(fresh)}")
        if challenger.looks >= PATIENT_LOOKS or not self.waited_for:
            return self.outcome(UNDECIDED, "it looks better, and is being confirmed")
        return None

    def _look(self) -> tuple[int, float]:
        """How many fresh pairs the next test of its confirmation takes, and its level."""
        batches, alpha = list(LOOKS.items())[self.challenger.looks]
        return math.ceil(batches * self.sizes.batch), alpha

    def _rest(self, reason: str) -> Outcome:
        self.challenger.stage = Stage.RESTING
        return self.outcome(UNDECIDED, reason)


def too_few(runs: PairedRuns) -> str:
    needed = runs.instances_needed()
    if needed is None:
        return "one instance cannot tell; it takes a dozen or more"
    return f"{runs.gain.count} instances are too few to tell; it would take about {max(needed, runs.gain.count + 1)}"
