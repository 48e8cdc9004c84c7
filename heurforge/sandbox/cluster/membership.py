"""Which of a cluster's workers may run jobs: each is checked and set up as it joins, and forgotten as it leaves."""

import asyncio
import contextlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from heurforge import __version__
from heurforge.errors import HeurforgeError, SandboxError
from heurforge.problems.base import Instance
from heurforge.sandbox.base import Notify, WorkerState
from heurforge.sandbox.cluster import remote

RETRY_SECONDS = 15.0
"""How long a worker that was refused, or whose sandbox broke, waits for its next chance."""


@dataclass(eq=False)
class Member:
    """A Dask worker that has been admitted."""

    address: str
    host: str
    core: int
    state: WorkerState
    deliveries: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    faults: asyncio.Queue[str] = field(default_factory=asyncio.Queue)

    @property
    def machine(self) -> str:
        return f"{self.host} core {self.core}"


class Membership:
    def __init__(self, client: Any, spec: remote.SessionSpec, notify: Notify) -> None:
        self._client, self._spec, self._notify = client, spec, notify
        self.members: dict[str, Member] = {}
        self.refusals: dict[str, str] = {}
        self._monitors: dict[str, asyncio.Task[None]] = {}
        self._hosts: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def update(self, workers: dict[str, Any]) -> None:
        """Takes the scheduler's list of workers."""
        for address in self._monitors.keys() - workers.keys():
            self._monitors.pop(address).cancel()
            self.refusals.pop(address, None)
            if member := self.members.pop(address, None):
                self._notify(f"Worker {member.state.name} has left; others take over its jobs.")
        for address, about in workers.items():
            if address not in self._monitors:
                self._monitors[address] = asyncio.create_task(self._monitor(address, about))
            if member := self.members.get(address):
                member.state.busy = bool(about["metrics"].get("task_counts", {}).get("executing"))

    def undecided(self) -> bool:
        return bool(self._monitors.keys() - self.members.keys() - self.refusals.keys())

    def suspend(self, member: Member, fault: str) -> None:
        del self.members[member.address]
        member.faults.put_nowait(fault)

    async def deliver(self, member: Member, instance: Instance) -> None:
        """Sends an instance once, however many jobs ask for it at the same time."""
        if instance.name not in member.deliveries:
            sending = self._call(member.address, remote.deliver, self._spec.session_id, instance)
            member.deliveries[instance.name] = asyncio.create_task(sending)
        try:
            await asyncio.shield(member.deliveries[instance.name])
        except OSError:
            member.deliveries.pop(instance.name, None)
            raise

    async def close(self) -> None:
        for task in self._monitors.values():
            task.cancel()
        await asyncio.gather(*self._monitors.values(), return_exceptions=True)
        if self._client.status == "running":
            with contextlib.suppress(OSError):  # their leases see to the rest
                async with asyncio.timeout(10):
                    await asyncio.gather(*map(self._close_session, self.members))

    async def _call(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return (await self._client.run(function, *arguments, workers=[address]))[address]

    async def _monitor(self, address: str, about: dict[str, Any]) -> None:
        while True:
            try:
                member = await self._admit(address, about)
                reason = await self._renew(member)
            except Exception as error:  # whatever another machine raises concerns that machine alone
                if isinstance(error, OSError):
                    await asyncio.sleep(3)  # if it is leaving, `update` ends this task meanwhile
                reason = str(error) if isinstance(error, HeurforgeError) else f"{type(error).__name__}: {error}"
            refusal = f"Worker {about['name']} is refused. {reason}"
            if self.refusals.get(address) != refusal:
                self._notify(refusal)
            self.refusals[address] = refusal
            self.members.pop(address, None)
            await self._close_session(address)
            await asyncio.sleep(RETRY_SECONDS)

    async def _admit(self, address: str, about: dict[str, Any]) -> Member:
        try:
            version = await self._call(address, pkgutil.resolve_name, "heurforge:__version__")
        except ImportError:
            raise SandboxError(f"It has no heurforge. Install heurforge {__version__} there.") from None
        if version != __version__:
            raise SandboxError(f"It has heurforge {version}, and this machine {__version__}. Install the same on both.")
        host = await self._call(address, remote.prepare, self._spec)
        async with self._hosts[host]:
            taken = {member.core for member in self.members.values() if member.host == host}
            core, sandbox = await self._call(address, remote.take_core, self._spec.session_id, taken)
            member = self.members[address] = Member(address, host, core, WorkerState(str(about["name"]), sandbox))
        self.refusals.pop(address, None)
        spare = ""
        if about["nthreads"] > 1:
            spare = " It runs one job at a time: use --nthreads 1, and --nworkers for more."
        self._notify(f"Worker {about['name']} has joined: {sandbox} on {member.machine}.{spare}")
        return member

    async def _renew(self, member: Member) -> str:
        """Until there is a fault, which it returns."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._spec.lease / 4):
                    return await member.faults.get()
            if not await self._call(member.address, remote.renew, self._spec.session_id):
                return "It had given up on this daemon."

    async def _close_session(self, address: str) -> None:
        with contextlib.suppress(Exception):  # it may be gone, or never have had a session
            await self._call(address, remote.close_session, self._spec.session_id)
