"""Runs solvers on stored instances, records every result, and keeps the references up to date."""

import asyncio
import contextlib
import itertools
import math
import time
import weakref
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from heurforge.errors import SandboxError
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
FRESH_SECONDS, FRESH_HORIZONS = 45, 30
"""A machine's speed drifts, so a stored run is paired with a new one for no longer than the sum of these."""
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
        self._worked = False
        self._broken_since: float | None = None

    def score(self, case: Case, result: Result) -> Score:
        return Score(result, self.rows[case.instance], self.problem.sign)

    async def scores(self, solver: Solver, cases: Sequence[Case]) -> list[Score]:
        """From any machine, so their times are not for ranking."""
        return await together(self._single(solver, case) for case in cases)

    async def pairs(self, parent: Solver, child: Solver, cases: Sequence[Case]) -> list[Pair]:
        return await together(self.pair(parent, child, case, case) for case in cases)

    async def pair(self, first: Solver, second: Solver, case: Case, second_case: Case) -> Pair:
        """Two runs on one machine, close in time. Stored runs are used where they make such a pair."""
        sides = [(first, case), (second, second_case)]
        async with contextlib.AsyncExitStack() as stack:
            for key in sorted({(solver.id, at) for solver, at in sides}):
                await stack.enter_async_context(self._lock(key))
            results = await self._complete(sides)
        return self.score(case, results[0]), self.score(second_case, results[1])

    async def _complete(self, sides: list[tuple[Solver, Case]]) -> list[Result]:
        known = [await self.store.runs.find(solver.id, case) for solver, case in sides]
        fresh = FRESH_SECONDS + FRESH_HORIZONS * self.rows[sides[0][1].instance].horizon
        for first, second in itertools.product(*known):
            if first.machine == second.machine and abs(first.made - second.made) <= 2 * fresh:
                return [first, second]
        for have, need in ((0, 1), (1, 0)):
            for result in [result for result in known[have] if time.time() - result.made <= fresh]:
                with contextlib.suppress(MachineGone):
                    (other,) = await self._run([sides[need]], result.machine)
                    return [result, other] if have == 0 else [other, result]
        if (sides[0][0].id, sides[0][1]) == (sides[1][0].id, sides[1][1]):
            return await self._run(sides[:1]) * 2
        return await self._run(sides)

    async def _single(self, solver: Solver, case: Case) -> Score:
        async with self._lock((solver.id, case)):
            results = await self.store.runs.find(solver.id, case) or await self._run([(solver, case)])
        return self.score(case, results[0])

    async def _run(self, sides: list[tuple[Solver, Case]], machine: str | None = None) -> list[Result]:
        row = self.rows[sides[0][1].instance]
        await self._start_reference(row)
        instance = await self.store.instances.load(row.id)
        results = await self._execute(
            [Job(solver, instance, case.seed, row.horizon) for solver, case in sides], machine
        )
        made = time.time()
        results = [replace(result, made=made) for result in results]
        async with self.store.transaction() as tx:
            for (solver, case), result in zip(sides, results, strict=True):
                self.store.runs.add(tx, solver.id, case, result)
                if lowers_reference(row, result, self.problem.sign):
                    self.store.instances.save_reference(tx, row)
        return results

    async def _start_reference(self, row: InstanceRow) -> None:
        async with self._lock(row.id):
            if row.reference_kind != "unstarted":
                return
            if self._reference:
                instance = await self.store.instances.load(row.id)
                job = Job(self._reference, instance, REFERENCE_SEED, row.horizon * self._effort, exhaust=True)
                lowers_reference(row, (await self._execute([job], None))[0], self.problem.sign)
            row.reference_kind = "best-seen"
            async with self.store.transaction() as tx:
                self.store.instances.save_reference(tx, row)

    async def _execute(self, jobs: list[Job], machine: str | None) -> list[Result]:
        while True:
            if self._gate:
                await self._gate()
            try:
                results = await self.executor.run(jobs, machine)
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
