"""Waiting for a model to come back, shared by all the requests to it."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Notify = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Backoff:
    """In seconds. The delay doubles from `first` to `longest`, less up to a quarter so that requests spread out."""

    first: float = 1
    longest: float = 60
    longest_retry_after: float = 3600
    first_contact: float = 4
    """How long to keep trying a server that has never answered."""
    instant: float = 1
    """A connection that closes sooner than this, without a word, reached no model: a tunnel's far end is down."""

    def delay(self, failures: int) -> float:
        return min(self.first * 2.0 ** min(failures, 30), self.longest) * random.uniform(0.75, 1)


class Outage:
    """Begins with the first request to fail, and ends when one is answered and none is left waiting."""

    def __init__(self, model: str, notify: Notify, backoff: Backoff) -> None:
        self._model, self._notify, self._backoff = model, notify, backoff
        self._waiting: set[object] = set()
        self._began: float | None = None
        self._not_before = 0.0

    @property
    def ongoing(self) -> bool:
        return bool(self._waiting)

    async def admit(self) -> None:
        """Holds a request, a new one too, until the server's `Retry-After` has passed."""
        while (left := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(left)

    def hold(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + min(seconds, self._backoff.longest_retry_after))

    async def failed(self, request: object, cause: str) -> None:
        self._waiting.add(request)
        if self._began is None:
            self._began = time.monotonic()
            await self._notify(f"{self._model} is unavailable ({cause}). Retrying until it is back.")

    async def answered(self, request: object) -> None:
        self.leave(request)
        if self._began is not None and not self._waiting:
            lasted, self._began = time.monotonic() - self._began, None
            await self._notify(f"{self._model} is back after {lasted:,.0f} s.")

    def leave(self, request: object) -> None:
        self._waiting.discard(request)
