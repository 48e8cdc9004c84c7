"""Checks a refactor by replay: the same seed and calls under a scripted clock must give the same offers."""

import math
from collections.abc import Sequence
from statistics import fmean

from heurforge.agents.proposing.evidence import COUNTED
from heurforge.agents.selection.contest import Contest
from heurforge.evaluation.estimates import Estimate
from heurforge.evaluation.evaluator import together
from heurforge.evaluation.scores import Score
from heurforge.evaluation.trajectory import EARLIEST
from heurforge.evaluation.verdicts import TIME_TOLERANCE
from heurforge.solvers.solver import Solver

AT_A_TIME, MOST_REPLAYS = 6, 24
FEWEST_CALLS, MOST_CALLS = 8, 2000


async def slowdown(contest: Contest, parent: Solver, child: Solver, scores: Sequence[Score]) -> float | None:
    """The child's time over its parent's for the same work, or None if the two do not do the same.

    `scores` are runs of the parent, and tell how many calls a whole run makes. Replays go on while it is unclear
    whether the child is slower than is tolerated.
    """
    planner, limit = contest.planner, math.log(1 + TIME_TOLERANCE)
    calls = round(min(max(fmean([_calls(score) for score in scores] or [0]), FEWEST_CALLS), MOST_CALLS))
    instances = (planner.shuffled(planner.training) * MOST_REPLAYS)[:MOST_REPLAYS]

    async def log_ratio(turn: int) -> float | None:
        order = [parent, child] if turn % 2 else [child, parent]
        results = await contest.evaluator.replay(order, planner.fresh_case(instances[turn]), calls)
        before, after = results[order.index(parent)], results[order.index(child)]
        if not (before.ok and after.ok and before.offers and before.offers == after.offers):
            return None
        return math.log((after.seconds + EARLIEST) / (before.seconds + EARLIEST))

    ratios: list[float] = []
    for start in range(0, MOST_REPLAYS, AT_A_TIME):
        found = await together(map(log_ratio, range(start, start + AT_A_TIME)))
        if None in found:
            return None
        ratios += [ratio for ratio in found if ratio is not None]
        estimate = Estimate.of(ratios)
        if estimate.high(0.05) < limit or estimate.low(0.01) > limit:
            break
    return math.exp(fmean(ratios))


def _calls(score: Score) -> float:
    return sum(phase["calls"] for name, phase in score.result.phases.items() if not name.startswith(COUNTED))
