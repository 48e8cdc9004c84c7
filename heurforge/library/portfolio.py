"""Runs all of a DyCA run's portfolio on each instance, and keeps the best result, as the paper's figures do."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from heurforge.errors import InputError
from heurforge.library.retriever import Retriever
from heurforge.library.solving import Service, Solved
from heurforge.problems.base import Instance
from heurforge.store.store import open_store


async def with_portfolio(retriever: Retriever, run: Path | None) -> Retriever:
    if run is None or retriever.fixed:
        raise InputError("--portfolio needs --run, and goes with neither --solver nor --backbone.")
    async with open_store(run) as store:
        members = [await store.solvers.get(name) for name in await store.get("portfolio", [])]
    if not members:
        raise InputError(f"The run in {run} has no portfolio. `heurforge evolve --strategy dyca` makes one.")
    return replace(retriever, library=replace(retriever.library, portfolio=members))


async def best_of_portfolio(service: Service, instances: Sequence[Instance], **options: Any) -> AsyncIterator[Solved]:
    """The other members' time counts as the winner's probes."""
    retriever, runs = service.retriever, []
    for member in retriever.library.portfolio:  # one by one, since a worker keeps only a few mechanisms compiled
        alone = replace(service, retriever=replace(retriever, fixed=member))
        runs.append([solved async for solved in alone.solve_all(instances, **options)])
    for attempts in zip(*runs, strict=True):
        valid = [solved for solved in attempts if solved.result.ok]
        best = min(valid, key=lambda solved: retriever.problem.sign * solved.result.objective, default=attempts[0])
        yield replace(best, probe_seconds=sum(solved.result.seconds for solved in attempts if solved is not best))
