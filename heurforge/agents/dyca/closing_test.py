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
class Performance:
    """How one way of choosing a solver did on one instance."""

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
    results = await together(_test_instance(context, library, seed, members, row) for row in rows)
    choices = {}
    for choice in CHOICES:
        performances = [by_choice[choice] for _, by_choice in results]
        gaps = [each.gap for each in performances]
        seconds, failed = fmean(each.seconds for each in performances), sum(each.failed for each in performances)
        choices[choice] = {**spread(gaps), "seconds": seconds, "failed": failed, "gaps": gaps}
    instances = [{"name": r.name, "family": r.family, "group": g} for r, (g, _) in zip(rows, results, strict=True)]
    return {"solvers": names, "instances": instances, "hindsight": bool(context.problem.online), "choices": choices}


def portfolio_table(figures: dict[str, Any]) -> list[list[str]]:
    titles = {"generalist": "generalist", "single": "single choice", "best": f"best of {len(figures['solvers'])}"}
    if figures["hindsight"]:
        titles["single"] += " (from a past sample)"
        titles["best"] += " (hindsight)"
    rows = [["", "mean gap", "worst tenth", "best tenth", "seconds"]]
    for name, title in titles.items():
        choice = figures["choices"][name]
        gaps = [f"{choice[key]:.3%}" for key in ("mean", "worst_tenth", "best_tenth")]
        rows.append([title, *gaps, f"{choice['seconds']:.3f}"])
    return rows


async def _test_instance(
    context: Context, library: Library, seed: Entry, members: list[Entry], row: InstanceRow
) -> tuple[int, dict[str, Performance]]:
    route, probe_seconds = await _route(context, library, row)
    scores = await _scores(context, [seed, library.generalist, route.entry, *members], row)
    worst = max(score.gap for score in scores)  # a policy can do worse than the initial solution, but not than failure
    performances = [Performance(s.gap if s.result.ok else worst, s.seconds, not s.result.ok) for s in scores]
    first, general, single, *rest = performances
    single = Performance(single.gap, single.seconds + probe_seconds, single.failed)
    best = Performance(min(m.gap for m in rest), sum(m.seconds for m in rest), all(m.failed for m in rest))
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
    if not row.family:
        return None
    same_family = [r for r in context.evaluator.rows.values() if r.split == "validation" and r.family == row.family]
    distance = min((abs(other.size - row.size) for other in same_family), default=0)
    nearest = [other for other in same_family if abs(other.size - row.size) == distance]
    return nearest[row.id % len(nearest)] if nearest else None


async def _scores(context: Context, entries: list[Entry], row: InstanceRow) -> list[Score]:
    runs = await together(context.evaluator.scores(entry.solver, [Case(row.id, 0)]) for entry in entries)
    return [score for (score,) in runs]
