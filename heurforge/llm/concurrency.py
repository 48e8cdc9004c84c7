"""The requests in flight to one server: how many it bears, and which have been silent for too long."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

REPLIES_BEFORE_MORE = 20


@dataclass(eq=False)
class Flight:
    heard: float = field(default_factory=time.monotonic)
    """When it was sent, or last made progress, or the queue ahead of it last moved."""
    begun: bool = False
    queued: bool = False
    """The server worked on another request while this one had not begun."""
    most_at_once: int = 1
    others_answered: int = 0


class Concurrency:
    """There is no limit until a request fails for the sake of others. Then the limit is half of those that were in
    flight, and it grows by one after every `REPLIES_BEFORE_MORE` replies.
    """

    def __init__(self) -> None:
        self.limit = math.inf
        self.last_progress = -math.inf
        self._flights: set[Flight] = set()
        self._replies = 0
        self._room = asyncio.Event()

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[Flight]:
        while len(self._flights) >= self.limit:
            self._room.clear()
            await self._room.wait()
        self._flights.add(flight := Flight())
        for other in self._flights:
            other.most_at_once = max(other.most_at_once, len(self._flights))
        try:
            yield flight
        finally:
            self._flights.remove(flight)
            self._room.set()

    def progress(self, flight: Flight) -> None:
        """A request that has not begun may be in the server's queue, so another's progress counts as its own.

        That ends once the server has answered twice as many as could have been ahead of it.
        """
        flight.begun = True
        flight.heard = self.last_progress = time.monotonic()
        for other in self._flights:
            if not other.begun:
                other.queued = other.others_answered < 2 * other.most_at_once
                if other.queued:
                    other.heard = flight.heard

    def answered(self, flight: Flight) -> None:
        self.progress(flight)
        for other in self._flights:
            other.others_answered += 1
        self._replies += 1
        if self._replies % REPLIES_BEFORE_MORE == 0:
            self.limit += 1

    def reduce(self, flight: Flight) -> bool:
        """Whether this lowered the limit."""
        before, self._replies = self.limit, 0
        self.limit = min(before, max(1, flight.most_at_once // 2))
        return self.limit < before


@contextlib.asynccontextmanager
async def until_silent(flight: Flight, seconds: float) -> AsyncIterator[None]:
    """Raises `TimeoutError` once nothing has been heard for so long."""

    async def watch(limit: asyncio.Timeout) -> None:
        while (left := flight.heard + seconds - time.monotonic()) > 0:
            await asyncio.sleep(left)
        limit.reschedule(0)

    flight.heard = time.monotonic()
    async with asyncio.timeout(None) as limit:
        watcher = asyncio.create_task(watch(limit))
        try:
            yield
        finally:
            watcher.cancel()
