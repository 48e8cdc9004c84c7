"""The run's closing figures: its start against its library, on test instances. Nothing reads them to make a choice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from heurforge.agents.context import Context
from heurforge.daemon.first_solvers import SHIPPED
from heurforge.evaluation.comparison import compare
from heurforge.evaluation.evaluator import together
from heurforge.evaluation.scores import Pair, Score
from heurforge.library.retriever import Retriever
from heurforge.library.solving import Service
from heurforge.solvers.library import shipped
from heurforge.store.instances import InstanceRow
from heurforge.store.runs import Case

FEW = 10
PAIRS, MOST_SEEDS = 48, 4
"""Few test instances are each run under several seeds, so as to come near this many pairs."""
LONG_RUN = 8.0
"""The result's run that strengthens a weak reference is this many times as long as its usual run."""


async def examine(context: Context) -> dict[str, Any]:
    """Side `a` is the seed, or the shipped library if the run began with that. Side `b` is what `solve` would pick."""
    store, problem, evaluator = context.store, context.problem, context.evaluator
    service, seed = (
        Service(Retriever(problem, await store.library(), []), evaluator.executor),
        await store.solver("seed"),
    )
    origin = shipped(problem.toolkit) if problem.toolkit and context.settings.backbone == SHIPPED else None

    async def run_both(row: InstanceRow) -> list[Pair]:
        instance = await store.instances.load(row.id)
        start = origin.route_instance(problem, instance.data).entry if origin else seed
        route, probe_seconds = await service.route(instance)
        if service.retriever.library.anchors and not problem.online:
            row.grp = route.group
        is_new = not await store.runs.find(route.entry.solver.id, Case(row.id, 0))
        seeds = 1 if start.solver.id == route.entry.solver.id else min(max(PAIRS // len(rows), 1), MOST_SEEDS)
        pairs = [await evaluator.pair(start.solver, route.entry.solver, Case(row.id, seed)) for seed in range(seeds)]
        if is_new and evaluator.has_weak_reference(row):
            await evaluator.strengthen(row, route.entry.solver, LONG_RUN * pairs[0][1].seconds)
        return [(a, _delayed(b, probe_seconds)) for a, b in pairs]

    rows = [row for row in evaluator.rows.values() if row.split == "test"]
    figures = compare([pair for pairs in await together(map(run_both, rows)) for pair in pairs], context.settings.goal)
    if extra := context.briefing.strategy.closing_figures:
        figures[extra.key] = await extra.measure(context)
    notes = ["The seed's row is the shipped library: what `solve` picks without --run."] if origin else []
    return figures | {"notes": notes + (_limits(rows) if await store.get("files") or not problem.toolkit else [])}


def _delayed(score: Score, seconds: float) -> Score:
    """The time that it took to pick a solver counts as that solver's."""
    result = score.result
    trajectory = [(time + seconds if time > 0 else 0.0, objective) for time, objective in result.trajectory]
    return replace(score, result=replace(result, seconds=result.seconds + seconds, trajectory=trajectory))


def _limits(rows: Sequence[InstanceRow]) -> list[str]:
    notes = []
    if any(row.reference_kind == "best-seen" for row in rows):
        notes.append(
            "A gap is measured to the best value that this run has seen, in long runs too. The optimum may be better."
        )
    if len(rows) < FEW:
        names = ", ".join(row.name for row in rows)
        notes.append(
            f"Only {len(rows)} held back ({names}). So few can show that the result works on instances that it has "
            "not seen, and a large difference. They cannot show a small one, or how it does on instances unlike "
            f"them. {4 * FEW} instances would hold back {FEW}; --instances adds new ones to this run."
        )
    return notes
