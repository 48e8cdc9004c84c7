"""Budgets in evaluations, tokens, money and time. All are read from the store, so they bind across restarts."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from heurforge.agents.proposing.spending import BudgetSpent, Spending
from heurforge.settings import Settings
from heurforge.store.candidates import Candidate
from heurforge.store.store import Store

__all__ = ["Budget", "BudgetSpent"]


class Budget:
    def __init__(
        self, store: Store, settings: Settings, earlier_seconds: float, gate: Callable[[], Awaitable[None]]
    ) -> None:
        """`gate` waits while the run is paused."""
        self._store, self._settings, self._gate = store, settings, gate
        self._counted = earlier_seconds
        self._since: float | None = time.monotonic()
        self._lock = asyncio.Lock()
        self.spending = Spending(store, settings, gate)

    def seconds(self) -> float:
        return self._counted + (0.0 if self._since is None else time.monotonic() - self._since)

    def count_time(self, counting: bool) -> None:
        """The clock stands still during a pause."""
        self._counted, self._since = self.seconds(), time.monotonic() if counting else None

    async def spent(self) -> str | None:
        """The flag of a budget that has run out."""
        limit = self._settings.evaluations
        if limit is not None and sum((await self._store.candidates.counts()).values()) >= limit:
            return "--evaluations"
        return await self._out_of_means()

    async def open_candidate(self, agent: str, parent: str | None, lineage: int | None) -> Candidate | None:
        """Records a new candidate, if the budget has room for one."""
        async with self._lock:
            return None if await self.spent() else await self._store.candidates.create(agent, parent, lineage)

    @contextlib.asynccontextmanager
    async def request(self) -> AsyncIterator[None]:
        """Surrounds the asking of one prompt. Raises `BudgetSpent` if nothing is left, or when time runs out."""
        await self._gate()
        if await self._out_of_means():
            raise BudgetSpent
        try:
            async with asyncio.timeout(None) as limit:
                timer = asyncio.create_task(self._expire(limit))
                try:
                    yield
                finally:
                    timer.cancel()
        except TimeoutError:
            raise BudgetSpent from None

    async def _expire(self, limit: asyncio.Timeout) -> None:
        if (hours := self._settings.max_hours) is not None:
            while (left := hours * 3600 - self.seconds()) > 0:
                await asyncio.sleep(max(left, 0.05))
            limit.reschedule(0)

    async def _out_of_means(self) -> str | None:
        if self._settings.max_hours is not None and self.seconds() >= self._settings.max_hours * 3600:
            return "--max-hours"
        return await self.spending.exhausted()
