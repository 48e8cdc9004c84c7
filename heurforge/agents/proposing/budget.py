"""Budgets in evaluations, tokens, money and time. All are read from the store, so they bind across restarts."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any

from heurforge.settings import Settings
from heurforge.store.candidates import Candidate
from heurforge.store.store import Store

EXPECTED_REPLY = 2000
"""Tokens set aside for a reply that is on its way, if replies have no cap."""


class BudgetSpent(Exception):
    pass


def tokens_of(spend: Sequence[Mapping[str, Any]]) -> int:
    return sum(row["tokens_in"] + row["tokens_out"] for row in spend)


def cost_of(spend: Sequence[Mapping[str, Any]], prices: Mapping[str, Sequence[float]]) -> float | None:
    """None if a model that was used has no price."""
    if any(row["model"] not in prices for row in spend):
        return None
    return sum(r["tokens_in"] * prices[r["model"]][0] + r["tokens_out"] * prices[r["model"]][1] for r in spend) / 1e6


class Budget:
    def __init__(
        self, store: Store, settings: Settings, earlier_seconds: float, gate: Callable[[], Awaitable[None]]
    ) -> None:
        """`gate` waits while the run is paused."""
        self._store, self._settings, self._gate = store, settings, gate
        self._counted = earlier_seconds
        self._since: float | None = time.monotonic()
        self._in_flight: list[dict[str, Any]] = []
        self._lock, self._landed = asyncio.Lock(), asyncio.Condition()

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
        return await self._out_of_means([])

    async def open_candidate(self, agent: str, parent: str | None, lineage: int | None) -> Candidate | None:
        """Records a new candidate, if the budget has room for one."""
        async with self._lock:
            return None if await self.spent() else await self._store.candidates.create(agent, parent, lineage)

    @contextlib.asynccontextmanager
    async def request(self, model: str, tokens_in: int) -> AsyncIterator[None]:
        """Holds a request back while those in flight may use up the budget, and ends it when time runs out."""
        claim = {
            "model": model,
            "tokens_in": tokens_in,
            "tokens_out": self._settings.max_reply_tokens or EXPECTED_REPLY,
        }
        await self._gate()
        async with self._landed:
            while await self._out_of_means(self._in_flight):
                if not self._in_flight:
                    raise BudgetSpent
                await self._landed.wait()
            self._in_flight.append(claim)
        try:
            async with asyncio.timeout(None) as limit:
                timer = asyncio.create_task(self._expire(limit))
                try:
                    yield
                finally:
                    timer.cancel()
        except TimeoutError:
            raise BudgetSpent from None
        finally:
            self._in_flight.remove(claim)
            async with self._landed:
                self._landed.notify_all()

    async def charge(self, model: str, tokens_in: int, tokens_out: int) -> None:
        """For an attempt that was billed but gave no reply."""
        await self._store.prompts.charge(model, tokens_in, tokens_out)
        if await self._out_of_means([]):
            raise BudgetSpent

    async def _expire(self, limit: asyncio.Timeout) -> None:
        if (hours := self._settings.max_hours) is not None:
            while (left := hours * 3600 - self.seconds()) > 0:
                await asyncio.sleep(max(left, 0.05))
            limit.reschedule(0)

    async def _out_of_means(self, expected: list[dict[str, Any]]) -> str | None:
        settings = self._settings
        if settings.max_hours is not None and self.seconds() >= settings.max_hours * 3600:
            return "--max-hours"
        spend = await self._store.prompts.spend() + expected
        if settings.max_tokens is not None and tokens_of(spend) >= settings.max_tokens:
            return "--max-tokens"
        if settings.max_cost is not None and (cost_of(spend, settings.prices) or 0.0) >= settings.max_cost:
            return "--max-cost"
        return None
