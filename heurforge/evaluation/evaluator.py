"""Runs solvers on stored instances, records every result, and keeps the references up to date."""

import asyncio
import itertools
import math
import random
import time
import weakref
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from heurforge.errors import SandboxError
from heurforge.evaluation.load import CleanRuns
from heurforge.evaluation.scores import Pair, Score
from heurforge.problems.base import Problem
from heurforge.sandbox.base import Executor, Job, MachineGone
from heurforge.solvers.result import Result
from heurforge.solvers.solver import Solver
from heurforge.store.instances import InstanceRow
from heurforge.store.runs import Case
from heurforge.store.store import Store

T = TypeVar("T")
REFERENCE_SEED = 2**31
OUTAGE_SECONDS = 600
"""How long a sandbox that has worked may stay broken before the run stops."""


async def together(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but the first error ends the rest."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


def lowers_reference(row: InstanceRow, result: Result, sign: int) -> bool:
    """Makes a result the instance's reference, if it is the best seen and the reference is no bound."""
    if row.reference_kind == "bound" or not result.ok or sign * result.objective >= sign * row.reference:
        return False
    row.reference = result.objective
    return True


class Evaluator:
    def __init__(
        self,
        store: Store,
        problem: Problem,
        executor: Executor,
        rows: dict[int, InstanceRow],
        *,
        reference: Solver | None = None,
        reference_effort: float = 1.0,
        gate: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`reference` starts each instance's best-seen value, in a run of `reference_effort` horizons."""
        self.store, self.problem, self.executor, self.rows = store, problem, executor, rows
        self._reference, self._effort, self._gate = reference, reference_effort, gate
        self._locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()
        self._strong = reference is not None and problem.toolkit is not None
        self.clean = CleanRuns(self._execute, store.events.add)
        self._worked = False
        self._broken_since: float | None = None

    def score(self, case: Case, result: Result) -> Score:
        return Score(result, self.rows[case.instance], self.problem.sign)

    async def scores(self, solver: Solver, cases: Sequence[Case]) -> list[Score]:
        """From any machine, so their times are not for ranking."""
        return await together(self._single(solver, case) for case in cases)

    async def pairs(self, first: Solver, second: Solver, cases: Sequence[Case]) -> list[Pair]:
        return await together(self.pair(first, second, case) for case in cases)

    async def pair(self, first: Solver, second: Solver, case: Case) -> Pair:
        """Stored runs are used only if they were made together: a machine's speed drifts."""
        async with self._lock((frozenset((first.id, second.id)), case)):
            known = [await self.store.runs.find(solver.id, case) for solver in (first, second)]
            for one, other in itertools.product(*known):
                if (one.made, one.machine) == (other.made, other.machine):
                    return self.score(case, one), self.score(case, other)
            scores = await self.round([first, second], case)
        return scores[first.id], scores[second.id]

    async def round(self, solvers: Sequence[Solver], case: Case, *, keep: bool = True) -> dict[str, Score]:
        """The solvers take turns on one core, in random order. Their runs are stored if `keep` is set."""
        row = self.rows[case.instance]
        await self._start_reference(row)
        order = list({solver.id: solver for solver in solvers}.values())
        random.Random(f"{case}").shuffle(order)
        instance = await self.store.instances.load(row.id)
        results = await self._run(row, [Job(solver, instance, case.seed, row.horizon) for solver in order])
        made = time.time()
        scores = {
            solver.id: self.score(case, replace(result, made=made, solution=None))
            for solver, result in zip(order, results, strict=True)
        }
        if keep:
            async with self.store.transaction() as tx:
                for name, score in scores.items():
                    self.store.runs.add(tx, name, case, score.result)
        return scores

    async def stored_pairs(self, holders: Sequence[str], challenger: str, since: float) -> list[tuple[Case, Pair]]:
        """The challenger's rounds with any of the holders, the oldest first. Test instances are no evidence."""
        return [
            (case, (self.score(case, first), self.score(case, second)))
            for case, first, second in await self.store.runs.paired(holders, challenger, since)
            if self.rows[case.instance].split != "test"
        ]

    async def replay(self, solvers: Sequence[Solver], case: Case, calls: int) -> list[Result]:
        """Runs under a scripted clock, which show what the solvers do and how long the same work takes each."""
        row, instance = self.rows[case.instance], await self.store.instances.load(case.instance)
        return await self.clean.run([Job(s, instance, case.seed, row.horizon, calls=calls) for s in solvers])

    def has_weak_reference(self, row: InstanceRow) -> bool:
        """Whether its reference comes only from this run's own short results."""
        return row.reference_kind in ("unstarted", "best-seen") and not self._strong and not self.problem.online

    async def strengthen(self, row: InstanceRow, solver: Solver, seconds: float) -> None:
        """Gives the solver a long run, whose result serves only as a reference."""
        instance = await self.store.instances.load(row.id)
        await self._run(row, [Job(solver, instance, REFERENCE_SEED + 1, seconds, exhaust=True)])

    async def _single(self, solver: Solver, case: Case) -> Score:
        async with self._lock((solver.id, case)):
            if results := await self.store.runs.find(solver.id, case):
                return self.score(case, results[0])
            return (await self.round([solver], case))[solver.id]

    async def _run(self, row: InstanceRow, jobs: Sequence[Job]) -> list[Result]:
        results = await self.clean.run(jobs)
        lowered = [lowers_reference(row, result, self.problem.sign) for result in results]
        if any(lowered):
            await self._save_reference(row)
        return results

    async def _start_reference(self, row: InstanceRow) -> None:
        async with self._lock(row.id):
            if row.reference_kind != "unstarted":
                return
            if self._reference:
                instance = await self.store.instances.load(row.id)
                job = Job(self._reference, instance, REFERENCE_SEED, row.horizon * self._effort, exhaust=True)
                await self._run(row, [job])
            row.reference_kind = "best-seen"
            await self._save_reference(row)

    async def _save_reference(self, row: InstanceRow) -> None:
        async with self.store.transaction() as tx:
            self.store.instances.save_reference(tx, row)

    async def _execute(self, jobs: Sequence[Job], machine: str | None) -> list[Result]:
        while True:
            if self._gate:
                await self._gate()
            try:
                results = await self.executor.run(jobs, machine, same_core=True)
            except MachineGone:
                raise
            except SandboxError as error:
                if not self._worked or time.monotonic() - (self._broken_since or math.inf) > OUTAGE_SECONDS:
                    raise
                if self._broken_since is None:
                    self._broken_since = time.monotonic()
                    await self.store.events.add("warning", f"{error} Trying again for {OUTAGE_SECONDS // 60} minutes.")
                await asyncio.sleep(2)
            else:
                self._worked, self._broken_since = True, None
                return results

    def _lock(self, key: object) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())
