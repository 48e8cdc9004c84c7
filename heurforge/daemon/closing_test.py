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


async def examine(context: Context) -> dict[str, Any]:
    """Side `a` is the seed, or the shipped library if the run began with that. Side `b` is what `solve` would pick."""
    store, problem, evaluator = context.store, context.problem, context.evaluator
    service, seed = (
        Service(Retriever(problem, await store.library(), []), evaluator.executor),
        await store.solver("seed"),
    )
    origin = shipped(problem.toolkit) if problem.toolkit and context.settings.backbone == SHIPPED else None

    async def run_both(row: InstanceRow) -> Pair:
        instance = await store.instances.load(row.id)
        start = origin.route_instance(problem, instance.data).entry if origin else seed
        route, probe_seconds = await service.route(instance)
        if service.retriever.library.anchors and not problem.online:
            row.grp = route.group
        a, b = await evaluator.pair(start.solver, route.entry.solver, Case(row.id, 0), Case(row.id, 0))
        return a, _delayed(b, probe_seconds)

    rows = [row for row in evaluator.rows.values() if row.split == "test"]
    figures = compare(await together(map(run_both, rows)))
    if extra := context.briefing.strategy.closing_figures:
        figures[extra.key] = await extra.measure(context)
    notes = ["The seed's row is the shipped library: what `solve` picks without --run."] if origin else []
    return figures | {"notes": notes + (_limits(rows) if await store.get("files") or not problem.toolkit else [])}


def _delayed(score: Score, seconds: float) -> Score:
    """The time that it took to pick a solver counts as that solver's."""
    result = score.result
    trajectory = [(time and time + seconds, objective) for time, objective in result.trajectory]
    return replace(score, result=replace(result, seconds=result.seconds + seconds, trajectory=trajectory))


def _limits(rows: Sequence[InstanceRow]) -> list[str]:
    notes = []
    if any(row.reference_kind == "best-seen" for row in rows):
        notes.append("A gap is measured to the best value that this run has seen, so 0% does not mean optimal.")
    if len(rows) < FEW:
        names = ", ".join(row.name for row in rows)
        notes.append(
            f"Only {len(rows)} held back ({names}). So few can show that the result works on instances that it has "
            "not seen, and a large difference. They cannot show a small one, or how it does on instances unlike "
            f"them. {4 * FEW} instances would hold back {FEW}; --instances adds new ones to this run."
        )
    return notes
