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
from heurforge.sandbox.cluster import remote
from heurforge.sandbox.cluster.membership import Member, Membership
from heurforge.solvers.codec import pack
from heurforge.solvers.result import Result

POLL_SECONDS = 1.0
SILENCE_SECONDS = 120.0
MAX_FAULTS = 3


class SchedulerGone(HeurforgeError):
    """Not a `SandboxError`, which callers wait out: Dask's workers end with their scheduler."""


def _mark_as_read(outcome: asyncio.Future[Any]) -> None:
    """asyncio logs an exception that nobody has asked for."""
    if not outcome.cancelled():
        outcome.exception()


class ClusterExecutor:
    """Takes over a connected, asynchronous client. `connect` makes both."""

    def __init__(self, client: Any, spec: remote.SessionSpec, notify: Notify) -> None:
        self._client, self._session_id, self._notify = client, spec.session_id, notify
        self._address = client.scheduler.address
        self._membership = Membership(client, spec, notify)
        self._tasks: dict[str, Any] = {}
        self._polled = False
        self._watcher = asyncio.create_task(self._watch())

    async def settle(self) -> None:
        """Waits until the workers that are there now have been checked. Fails if all of them are refused."""
        while not self._polled or self._membership.undecided():
            await self._pause()
        if self._membership.refusals and not self._membership.members:
            raise SandboxError(f"No worker of {self._address} can be used. {min(self._membership.refusals.values())}")
        if not self._membership.members:
            self._notify(f"Waiting for a worker to join {self._address}.")

    async def run(self, jobs: Sequence[Job], machine: str | None = None, *, same_core: bool = False) -> list[Result]:
        """A machine here is one core, so `same_core` always holds."""
        digests = [hashlib.sha256(pack(job.instance.data)).hexdigest() for job in jobs]
        data = {digest: job.instance.data for digest, job in zip(digests, jobs, strict=True)}
        light = [replace(job, instance=Instance(digest, {})) for digest, job in zip(digests, jobs, strict=True)]
        faults, supplied = 0, None
        while True:
            report = await self._attempt(light, supplied or self._member_on(machine), urgent=supplied is not None)
            member = self._membership.members.get(report.address) if report else None
            supplied = None
            if report is None or member is None:
                await self._pause()
            elif report.state:
                member.state = replace(report.state, name=member.state.name, busy=member.state.busy)
                return [replace(result, machine=member.machine) for result in report.results]
            elif report.missing:
                with contextlib.suppress(OSError):  # it has just left
                    for digest in report.missing:
                        await self._membership.deliver(member, Instance(digest, data[digest]))
                    supplied = member
            else:
                self._membership.suspend(member, report.fault)
                faults += 1
                if faults == MAX_FAULTS:
                    raise SandboxError(f"Worker {member.state.name}: {report.fault}")

    def workers(self) -> list[WorkerState]:
        return [member.state for member in self._membership.members.values()]

    async def close(self) -> None:
        self._watcher.cancel()
        await asyncio.gather(self._watcher, return_exceptions=True)
        await self._membership.close()
        with contextlib.suppress(OSError):
            await self._client.close(timeout=5)

    def _member_on(self, machine: str | None) -> Member | None:
        member = next((member for member in self._membership.members.values() if member.machine == machine), None)
        if machine and member is None:
            raise MachineGone(machine)
        return member

    async def _attempt(self, jobs: list[Job], member: Member | None, *, urgent: bool) -> remote.Report | None:
        """None if the task has to be sent again. It is sent even with no worker, so that an adaptive cluster grows."""
        if self._client.status != "running":
            return None
        key = f"heurforge-{secrets.token_hex(8)}"
        where = {"resources": {self._session_id: 1}, "workers": [member.address] if member else None}
        task = self._tasks[key] = self._client.submit(
            remote.work, self._session_id, jobs, key=key, priority=int(urgent), **where
        )
        outcome = asyncio.ensure_future(task)  # never cancelled: the client fetches many results in one shared request
        outcome.add_done_callback(_mark_as_read)
        try:
            await asyncio.wait([outcome, self._watcher], return_when=asyncio.FIRST_COMPLETED)
            report: remote.Report | None = outcome.result() if outcome.done() and not task.cancelled() else None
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
        unheld = set[str]()
        with contextlib.suppress(OSError):
            while self._client.status == "running":
                async with asyncio.timeout(SILENCE_SECONDS):
                    self._membership.update((await self._client.scheduler.identity(n_workers=-1))["workers"])
                    waiting = {key for key, task in self._tasks.items() if not task.done()}
                    held = await self._client.processing()
                waiting -= {key for address in self._membership.members for key in held.get(address, ())}
                for key in unheld & waiting & self._tasks.keys():
                    self._tasks[key].release()
                unheld, self._polled = waiting, True
                await asyncio.sleep(POLL_SECONDS)
        raise SchedulerGone(
            f"The scheduler at {self._address} has gone. Nothing recorded is lost: repeat the command when it is back."
        )
