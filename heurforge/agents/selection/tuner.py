"""Sets a solver's knobs and stopping rules with Optuna. It costs solver runs on training instances, and no tokens.

One run says little, so each trial gets a single run and the proposal is the centre of the best trials. What the tuner
finds is only a proposal: the contest judges it on runs of its own.
"""

import asyncio
import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import TYPE_CHECKING

from heurforge.agents.selection.contest import Contest
from heurforge.agents.selection.dials import LENGTH, Dial, turned
from heurforge.evaluation.estimates import Estimate
from heurforge.evaluation.scores import Score
from heurforge.evaluation.trajectory import EARLIEST, GAP_FLOOR
from heurforge.evaluation.verdicts import QUALITY, TIME_TOLERANCE, WORTH_OF_TIME
from heurforge.solvers.mechanism import InvalidSolver
from heurforge.solvers.solver import Solver

if TYPE_CHECKING:
    import optuna

TRIALS_PER_ROUND = 4
FAILED = -10.0
"""The worth of a run that fails: far below that of any other."""
FULL_USE = 0.85
"""A solver that takes this share of its time limit has no more time to use."""


@dataclass(frozen=True)
class Tuned:
    solver: Solver | None
    """None if nothing beat the solver as it was."""
    report: str


class Tuner:
    def __init__(
        self, contest: Contest, solver: Solver, dials: list[Dial], lengths: tuple[float, float] | None
    ) -> None:
        """`lengths` is the range of positions for the length of a run, if that is to be tuned."""
        self._contest, self._solver, self._dials = contest, solver, dials
        self._ranges = {dial.label: (-1.0, 1.0) for dial in dials} | ({LENGTH: lengths} if lengths else {})
        self._instances = contest.planner.shuffled(contest.planner.training)
        self._rounds = 0

    async def tune(self, trials: int) -> Tuned:
        """About as many runs again go into a play-off between its proposals and the solver as it is."""
        study = await asyncio.to_thread(_new_study, int(self._solver.id, 16) % 2**32)
        for _ in range(math.ceil(trials / TRIALS_PER_ROUND)):
            asked = [study.ask() for _ in range(TRIALS_PER_ROUND)]
            tried = [
                self._at({name: trial.suggest_float(name, *self._ranges[name]) for name in self._ranges})
                for trial in asked
            ]
            worths = await self._worths([solver for solver, _ in tried])
            if worths is None:
                return Tuned(None, "")
            middle = median([0.0, *worths])  # less noisy than the one run of the solver as it is
            for trial, worth in zip(asked, worths, strict=True):
                study.tell(trial, worth - middle)
        ranked = sorted(study.trials, key=lambda trial: -(trial.value or 0.0))
        leaders = [trial.params for trial in ranked[: max(2, len(ranked) // 4)]]
        centre = {name: fmean(positions[name] for positions in leaders) for name in self._ranges}
        return await self._play_off([self._at(centre), self._at(leaders[0])], len(ranked))

    async def _play_off(self, finalists: list[tuple[Solver, str]], trials: int) -> Tuned:
        rounds = [await self._worths([solver for solver, _ in finalists]) for _ in range(max(3, trials // 4))]
        if None in rounds:
            return Tuned(None, "")
        estimates = [Estimate.of(column) for column in zip(*filter(None, rounds), strict=True)]
        estimate, (solver, changes) = max(zip(estimates, finalists, strict=True), key=lambda entry: entry[0].mean)
        names = list(dict.fromkeys(dial.name for dial in self._dials))
        if LENGTH in self._ranges:
            names.append("the length of a run")
        tried = f"{trials} trials of {', '.join(names)}"
        if not changes or estimate.mean <= estimate.error:
            return Tuned(None, f"{tried} found nothing clearly better")
        return Tuned(solver, f"{tried} suggested {changes}")

    def _at(self, positions: dict[str, float]) -> tuple[Solver, str]:
        with contextlib.suppress(InvalidSolver):  # a number has left the range that schedules allow
            return turned(self._solver, self._dials, positions)
        return self._solver, ""

    async def _worths(self, solvers: Sequence[Solver]) -> list[float] | None:
        """Each solver's worth in one round with the solver as it is. None if that one fails."""
        contest = self._contest
        case = contest.planner.fresh_case(self._instances[self._rounds % len(self._instances)])
        self._rounds += 1
        scores = await contest.evaluator.round([self._solver, *solvers], case, keep=False)
        if not (before := scores[self._solver.id]).result.ok:
            return None
        level = max(fmean(abs(score.gap) for score in scores.values() if score.result.ok), GAP_FLOOR)
        return [_worth(before, scores[solver.id], level, contest.settings.goal) for solver in solvers]


def lengths_for(goal: str, scores: Sequence[Score]) -> tuple[float, float] | None:
    """Runs may get shorter, unless only quality counts: then they may get longer, if there is time left to use."""
    if goal != QUALITY:
        return (-1.0, 0.0)
    used = fmean([score.seconds / score.row.horizon for score in scores] or [1.0])
    return None if used >= FULL_USE else (0.0, min(3.0, 0.3 - math.log(max(used, 1e-3), 3)))


def _worth(before: Score, after: Score, level: float, goal: str) -> float:
    """The relative gain. Where time counts, time saved adds to it, and a loss of either weighs three times."""
    if not after.result.ok:
        return FAILED
    gain = (before.gap - after.gap) / level
    if goal == QUALITY:
        return gain
    speedup = math.log((before.seconds + EARLIEST) / (after.seconds + EARLIEST))
    too_slow = min(0.0, speedup + TIME_TOLERANCE)
    bought_with_gap = min(0.0, gain) if speedup > TIME_TOLERANCE else 0.0
    return gain + WORTH_OF_TIME * speedup + 2 * (too_slow + bought_with_gap)


def _new_study(seed: int) -> "optuna.Study":
    import optuna  # it takes a second to load

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
