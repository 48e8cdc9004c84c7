"""The daemon's contact with the outside through the store: events out, pauses in, and a heartbeat."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from heurforge.agents.context import Context
from heurforge.daemon.lock import LOG
from heurforge.daemon.state import Activity, Live
from heurforge.store.store import Store
from heurforge.text import printable

POLL_SECONDS = 0.25
PAUSED, RESUMED = ("paused", "Paused until `heurforge resume`."), ("resumed", "Resumed.")
Listener = Callable[[dict[str, Any]], None]
"""Receives each event: its `time`, `kind` and `text`."""


class Monitor:
    def __init__(self, store: Store, listener: Listener, last_event: int) -> None:
        self._store, self._listener, self._last_event = store, listener, last_event
        self._loop, self._unpaused = asyncio.get_running_loop(), asyncio.Event()
        self.paused = False

    def notify(self, text: str) -> None:
        """Says something that is not stored, from any thread."""
        self._loop.call_soon_threadsafe(self._emit, {"time": time.time(), "kind": "note", "text": text})

    async def gate(self) -> None:
        """Waits while the run is paused."""
        await self._unpaused.wait()

    async def watch(self) -> None:
        while True:
            paused = bool(await self._store.get("paused"))
            if paused:
                self._unpaused.clear()
            else:
                self._unpaused.set()
            if paused != self.paused:
                self.paused = paused
                kind, text = PAUSED if paused else RESUMED
                await self._store.events.add(kind, text)
            await self.flush()
            await asyncio.sleep(POLL_SECONDS)

    async def flush(self) -> None:
        while events := await self._store.events.after(self._last_event):
            for event in events:
                if event["id"] > self._last_event:  # or else another flush got there first
                    self._last_event = event["id"]
                    self._emit(event)

    async def heartbeat(self, context: Context) -> None:
        while True:
            await self.record(context)
            for _ in range(round(1 / POLL_SECONDS)):
                context.budget.count_time(not self.paused)
                await asyncio.sleep(POLL_SECONDS)

    async def record(self, context: Context) -> None:
        agents = [Activity(candidate=id_, **doing) for id_, doing in context.proposer.activity.items()]
        workers = [asdict(worker) for worker in context.evaluator.executor.workers()]
        clean, seconds = context.evaluator.clean, context.budget.seconds()
        live = Live(seconds=seconds, agents=agents, workers=workers, busy=clean.busy, disturbed=clean.disturbed)
        await self._store.set("live", live)

    def _emit(self, event: dict[str, Any]) -> None:
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event["time"]))
        with contextlib.suppress(OSError), (self._store.folder / LOG).open("a", encoding="utf-8") as log:  # a full disk
            log.write(f"{stamp} {event['kind']}: {printable(' '.join(event['text'].split()))}\n")
        with contextlib.suppress(OSError):  # nor does a terminal on a full disk, or one that has gone, end the run
            self._listener(event)
