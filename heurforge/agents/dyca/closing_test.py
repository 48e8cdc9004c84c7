"""A DyCA run's figures on the test instances. Nothing reads them to make a choice."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from heurforge.agents.context import Context
from heurforge.evaluation.evaluator import together
from heurforge.evaluation.portfolio import spread
from heurforge.evaluation.scores import Score
from heurforge.solvers.library import Entry, Library, Route, response
from heurforge.store.instances import InstanceRow
from heurforge.store.runs import Case

CHOICES = ("seed", "generalist", "single", "best")


@dataclass(frozen=True)
class Mark:
    gap: float
    seconds: float
    failed: bool


async def examine_portfolio(context: Context) -> dict[str, Any]:
    """`single` is the solver that retrieval picks, and `best` the best of the portfolio on each instance.

    The time of the first includes the probes, and that of the second all members.
    """
    store = context.store
    library, seed, names = await store.library(), await store.solver("seed"), await store.get("portfolio")
    members = [await store.solvers.get(name) for name in names]
    rows = [row for row in context.evaluator.rows.values() if row.split == "test"]
    for entry in members:  # solver by solver, since a worker keeps only a few mechanisms compiled
        await context.evaluator.scores(entry.solver, [Case(row.id, 0) for row in rows])
    results = await together(_sit(context, library, seed, members, row) for row in rows)
    choices = {}
    for choice in CHOICES:
        marks = [by_choice[choice] for _, by_choice in results]
        gaps = [mark.gap for mark in marks]
        totals = {"seconds": fmean(mark.seconds for mark in marks), "failed": sum(mark.failed for mark in marks)}
        choices[choice] = {**spread(gaps), **totals, "gaps": gaps}
    instances = [{"name": r.name, "family": r.family, "group": g} for r, (g, _) in zip(rows, results, strict=True)]
    return {"solvers": names, "instances": instances, "hindsight": bool(context.problem.online), "choices": choices}


async def _sit(
    context: Context, library: Library, seed: Entry, members: list[Entry], row: InstanceRow
) -> tuple[int, dict[str, Mark]]:
    route, probe_seconds = await _route(context, library, row)
    scores = await _scores(context, [seed, library.generalist, route.entry, *members], row)
    worst = max(score.gap for score in scores)  # a policy can do worse than the initial solution, but not than failure
    marks = [Mark(s.gap if s.result.ok else worst, s.seconds, not s.result.ok) for s in scores]
    first, general, single, *rest = marks
    single = Mark(single.gap, single.seconds + probe_seconds, single.failed)
    best = Mark(min(m.gap for m in rest), sum(m.seconds for m in rest), all(m.failed for m in rest))
    return route.group, dict(zip(CHOICES, (first, general, single, best), strict=True))


async def _route(context: Context, library: Library, row: InstanceRow) -> tuple[Route, float]:
    instances, problem = context.store.instances, context.problem
    probed = _past_sample(context, row) if problem.online else row
    if not library.anchors or probed is None:
        sample = (await instances.load(probed.id)).data if probed and problem.online else None
        return library.route_instance(problem, (await instances.load(row.id)).data, sample), 0.0
    scores = await _scores(context, library.anchors, probed)
    costs = [score.sign * score.result.objective if score.result.ok else None for score in scores]
    profile = response([entry.solver.id for entry in library.anchors], costs)
    return library.route(profile), sum(score.seconds for score in scores)


def _past_sample(context: Context, row: InstanceRow) -> InstanceRow | None:
    """Stands in for a user's sample: a validation instance from the same generator, of the nearest size."""
    kin = [r for r in context.evaluator.rows.values() if r.split == "validation" and r.family == row.family != ""]
    distance = min((abs(other.size - row.size) for other in kin), default=0)
    nearest = [other for other in kin if abs(other.size - row.size) == distance]
    return nearest[row.id % len(nearest)] if nearest else None


async def _scores(context: Context, entries: list[Entry], row: InstanceRow) -> list[Score]:
    runs = await together(context.evaluator.scores(entry.solver, [Case(row.id, 0)]) for entry in entries)
    return [score for (score,) in runs]
