"""DASH's loop. Each lineage is a task, and several run at once, so that waiting for a model overlaps evaluation."""

import asyncio
import contextlib
from typing import Protocol

from heurforge.agents.context import Context
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import Lineage, Outcome


class Method(Protocol):
    """What a lineage is, and how its candidates are judged: `Steps` by default, or the paper's `Lineages`."""

    lock: asyncio.Lock
    """Held while the library changes."""

    def running(self) -> contextlib.AbstractAsyncContextManager[None]:
        """All else happens within this block."""

    async def begin(self) -> Lineage | None:
        """Stores a new lineage, unless there is nothing to try at the moment."""

    async def develop(self, lineage: Lineage) -> None:
        """Takes a stored lineage to its end, from wherever it was left."""

    async def consider(self, solver: Solver) -> Outcome: ...

    async def nominate(self, names: list[str]) -> None:
        """Lets these solvers compete for every group."""

    async def close(self) -> None:
        """Called after the last lineage."""


class Dash:
    def __init__(self, context: Context, method: Method) -> None:
        self.context, self.store, self.settings, self.method = context, context.store, context.settings, method
        self._open = 0
        self._ended = asyncio.Event()

    async def run(self) -> None:
        async with self.method.running():
            await self._evolve()
            await self.method.close()

    async def consider(self, solver: Solver) -> Outcome:
        return await self.method.consider(solver)

    async def _evolve(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            unfinished = await self.store.lineages.unarchived()
            while True:
                self._ended.clear()
                idle = self._open == 0
                if lineage := unfinished.pop(0) if unfinished else await self._begin():
                    self._open += 1
                    tasks.create_task(self._develop(lineage))
                elif idle:
                    break
                else:
                    with contextlib.suppress(TimeoutError):  # workers may join a cluster meanwhile
                        async with asyncio.timeout(1):
                            await self._ended.wait()

    async def _begin(self) -> Lineage | None:
        return await self.method.begin() if await self._has_room() else None

    async def _has_room(self) -> bool:
        return self._open < self.context.in_flight() and not await self.context.budget.spent()

    async def _develop(self, lineage: Lineage) -> None:
        await self.method.develop(lineage)
        await self.store.lineages.archive(lineage.id)
        self._open -= 1
        self._ended.set()
