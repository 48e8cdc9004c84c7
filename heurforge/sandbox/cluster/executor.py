"""The executor for a Dask cluster. Dask places, queues and reruns the tasks; each is one call's jobs, on one worker."""

import asyncio
import contextlib
import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from distributed import KilledWorker

from heurforge.errors import HeurforgeError, SandboxError
from heurforge.problems.base import Instance
from heurforge.sandbox.base import Job, MachineGone, Notify, WorkerState
from heurforge.sandbox.cluster import station
from heurforge.sandbox.cluster.roster import Roster, Seat
from heurforge.solvers.codec import pack
from heurforge.solvers.result import Result

POLL_SECONDS = 1.0
SILENCE_SECONDS = 120.0
MAX_FAULTS = 3


class SchedulerGone(HeurforgeError):
    """Not a `SandboxError`, which callers wait out: Dask's workers end with their scheduler."""


class ClusterExecutor:
    """Takes over a connected, asynchronous client. `connect` makes both."""

    def __init__(self, client: Any, order: station.Order, notify: Notify) -> None:
        self._client, self._session, self._notify = client, order.session, notify
        self._address = client.scheduler.address
        self._roster = Roster(client, order, notify)
        self._tasks: dict[str, Any] = {}
        self._polled = False
        self._watcher = asyncio.create_task(self._watch())

    async def settle(self) -> None:
        """Waits until the workers that are there now have been checked. Fails if all of them are refused."""
        while not self._polled or self._roster.undecided():
            await self._pause()
        if self._roster.refusals and not self._roster.seats:
            raise SandboxError(f"No worker of {self._address} can be used. {min(self._roster.refusals.values())}")
        if not self._roster.seats:
            self._notify(f"Waiting for a worker to join {self._address}.")

    async def run(self, jobs: Sequence[Job], machine: str | None = None, *, same_core: bool = False) -> list[Result]:
        """A machine here is one core, so `same_core` always holds."""
        digests = [hashlib.sha256(pack(job.instance.data)).hexdigest() for job in jobs]
        data = {digest: job.instance.data for digest, job in zip(digests, jobs, strict=True)}
        light = [replace(job, instance=Instance(digest, {})) for digest, job in zip(digests, jobs, strict=True)]
        faults, supplied = 0, None
        while True:
            report = await self._attempt(light, supplied or self._seat_of(machine), urgent=supplied is not None)
            seat, supplied = self._roster.seats.get(report.address) if report else None, None
            if report is None or seat is None:
                await self._pause()
            elif report.state:
                seat.state = replace(report.state, name=seat.state.name, busy=seat.state.busy)
                return [replace(result, machine=seat.machine) for result in report.results]
            elif report.missing:
                with contextlib.suppress(OSError):  # it has just left
                    for digest in report.missing:
                        await self._roster.deliver(seat, Instance(digest, data[digest]))
                    supplied = seat
            else:
                self._roster.suspend(seat, report.fault)
                if (faults := faults + 1) == MAX_FAULTS:
                    raise SandboxError(f"Worker {seat.state.name}: {report.fault}")

    def workers(self) -> list[WorkerState]:
        return [seat.state for seat in self._roster.seats.values()]

    async def close(self) -> None:
        self._watcher.cancel()
        await asyncio.gather(self._watcher, return_exceptions=True)
        await self._roster.close()
        with contextlib.suppress(OSError):
            await self._client.close(timeout=5)

    def _seat_of(self, machine: str | None) -> Seat | None:
        seat = next((seat for seat in self._roster.seats.values() if seat.machine == machine), None)
        if machine and seat is None:
            raise MachineGone(machine)
        return seat

    async def _attempt(self, jobs: list[Job], seat: Seat | None, *, urgent: bool) -> station.Report | None:
        """None if the task has to be sent again."""
        if not self._roster.seats or self._client.status != "running":
            return None
        key = f"heurforge-{secrets.token_hex(8)}"
        where = {"resources": {self._session: 1}, "workers": seat and [seat.address]}
        task = self._tasks[key] = self._client.submit(
            station.work, self._session, jobs, key=key, priority=int(urgent), **where
        )
        outcome = asyncio.ensure_future(task)  # never cancelled: the client fetches many results in one shared request
        outcome.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            await asyncio.wait([outcome, self._watcher], return_when=asyncio.FIRST_COMPLETED)
            report: station.Report | None = outcome.result() if outcome.done() and not task.cancelled() else None
        except KilledWorker:
            raise SandboxError("Several workers in a row died while they held one job.") from None
        finally:
            self._tasks.pop(key).release()
        return report

    async def _pause(self) -> None:
        if (await asyncio.wait([self._watcher], timeout=0.1))[0]:
            raise self._watcher.exception() or AssertionError

    async def _watch(self) -> None:
        """Follows the scheduler's workers, and gives up each task that, two polls running, no admitted worker holds."""
        adrift = set[str]()
        with contextlib.suppress(OSError):
            while self._client.status == "running":
                async with asyncio.timeout(SILENCE_SECONDS):
                    self._roster.update((await self._client.scheduler.identity(n_workers=-1))["workers"])
                    waiting = {key for key, task in self._tasks.items() if not task.done()}
                    held = await self._client.processing()
                waiting -= {key for address in self._roster.seats for key in held.get(address, ())}
                for key in adrift & waiting & self._tasks.keys():
                    self._tasks[key].release()
                adrift, self._polled = waiting, True
                await asyncio.sleep(POLL_SECONDS)
        raise SchedulerGone(
            f"The scheduler at {self._address} has gone. Nothing recorded is lost: repeat the command when it is back."
        )
