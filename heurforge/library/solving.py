"""Solves users' instances with a library, under the same referee as evolution."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from heurforge.library.retriever import Retriever
from heurforge.problems.base import Data, Instance, Problem
from heurforge.sandbox.base import Executor, Job, Notify
from heurforge.sandbox.executors import open_executor
from heurforge.solvers.library import Route, response
from heurforge.solvers.number_types import dummies_for
from heurforge.solvers.result import Result, Status
from heurforge.solvers.schedule import amount
from heurforge.solvers.solution import MAX_SECONDS, Solution, check_options, needs_probes, presented
from heurforge.solvers.solver import Solver


@dataclass(frozen=True)
class Solved:
    instance: Instance
    route: Route
    result: Result
    probe_seconds: float = 0.0
    """The time that anchors took to find the instance's group."""

    def shown(self, problem: Problem) -> Solution:
        """For a run that succeeded."""
        result = self.result
        assert result.solution is not None
        seconds = result.seconds + self.probe_seconds
        only_initial = not problem.online and len(result.trajectory) == 1
        return presented(problem, self.instance, self.route, result.solution, result.objective, seconds, only_initial)

    def failure(self) -> str:
        return f"{self.instance.name}: {self.result.status} in {self.route.entry.solver.id}: {self.result.error}"


@dataclass(frozen=True)
class Service:
    retriever: Retriever
    executor: Executor

    async def route(self, instance: Instance, sample: Data | None = None) -> tuple[Route, float]:
        """Also returns the seconds spent on probes. An online instance is never probed with its own future."""
        library, problem = self.retriever.library, self.retriever.problem
        probed = sample if problem.online else instance.data
        if not needs_probes(library) or probed is None or self.retriever.fixed:
            return library.route_instance(problem, instance.data, sample), 0.0
        solvers = [entry.solver for entry in library.anchors]
        results = await self.executor.run([self._job(s, Instance(instance.name, probed), 0, None) for s in solvers])
        costs = [problem.sign * result.objective if result.ok else None for result in results]
        return library.route(response([s.id for s in solvers], costs)), sum(result.seconds for result in results)

    async def solve(
        self, instance: Instance, *, seed: int = 0, time_limit: float | None = None, sample: Data | None = None
    ) -> Solved:
        check_options(seed, time_limit)
        problem = self.retriever.problem
        route, probe_seconds = await self.route(instance, sample)
        if self.retriever.fixed:
            route = replace(route, entry=self.retriever.fixed, specialist=False, far=False)
        (result,) = await self.executor.run([self._job(route.entry.solver, instance, seed, time_limit)])
        if result.status == Status.TIMEOUT and time_limit and result.seconds and not problem.online:
            initial = problem.initial(instance.data)
            note = "the time limit passed before the search found anything, so this is the initial solution"
            trajectory = [(0.0, float(problem.check(instance.data, initial)))]
            result = Result(Status.OK, time_limit, trajectory, error=note, solution=initial)
        return Solved(instance, route, result, probe_seconds)

    async def solve_all(self, instances: Sequence[Instance], **options: Any) -> AsyncIterator[Solved]:
        """In input order, with every worker busy."""
        room = asyncio.Semaphore(2 * max(1, len(self.executor.workers())))

        async def one(instance: Instance) -> Solved:
            async with room:
                return await self.solve(instance, **options)

        tasks = [asyncio.create_task(one(instance)) for instance in instances]
        try:
            for task in tasks:
                yield await task
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _job(self, solver: Solver, instance: Instance, seed: int, time_limit: float | None) -> Job:
        """Without a time limit the schedule decides, and the deadline is only there for a solver that hangs."""
        if time_limit is not None:
            return Job(solver, instance, seed, time_limit, exhaust=True)
        size = self.retriever.problem.size(instance.data)
        planned = max(0.0, amount(solver.schedule["stop"]["seconds"], size))
        return Job(solver, instance, seed, min(2 * planned + 30 + size / 100, MAX_SECONDS))


@contextlib.asynccontextmanager
async def open_service(
    retriever: Retriever,
    *,
    notify: Notify,
    instances: Sequence[Instance] = (),
    sandbox: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> AsyncIterator[Service]:
    """Code that no model wrote runs in a plain process unless `sandbox` says otherwise: it starts a second sooner.

    Solvers that use numba are compiled for the number types of `instances` before any clock starts.
    """
    entries = [retriever.fixed] if retriever.fixed else retriever.library.entries()
    trusted = not any(entry.generated for entry in entries)
    if sandbox == "auto" and trusted and not scheduler:
        sandbox = "process"
    dummies = retriever.dummies
    if any("numba" in entry.solver.mechanism for entry in entries):
        dummies = dummies_for(retriever.problem, dummies, [instance.data for instance in instances])
    async with open_executor(
        retriever.problem,
        dummies,
        trusted=trusted,
        notify=notify,
        sandbox=sandbox,
        workers=workers,
        scheduler=scheduler,
    ) as executor:
        yield Service(retriever, executor)
