"""The part that lives in a Dask worker: a sandbox, a problem and its instances, for one daemon.

The functions with a `dask_worker` parameter are for `Client.run`, and `work` is the task.
"""

import asyncio
import contextlib
import gc
import logging
import platform
from dataclasses import dataclass, field, replace
from typing import IO, Any

from distributed import get_worker

from heurforge.errors import SandboxError
from heurforge.problems.base import Data, Instance
from heurforge.problems.loading import restore_problem
from heurforge.sandbox.base import Job, Limits, WorkerState
from heurforge.sandbox.choose import choose_sandbox
from heurforge.sandbox.cores import claim_core
from heurforge.sandbox.worker import Worker
from heurforge.solvers.result import Result

log = logging.getLogger("distributed.heurforge")


@dataclass(frozen=True)
class SessionSpec:
    """All that a worker learns of a run."""

    session_id: str
    """Also the name of the Dask resource that admits a worker to the session's tasks."""
    problem: dict[str, Any]
    dummies: list[Data]
    sandbox: str
    trusted: bool
    limits: Limits
    lease: float
    """A session that is not renewed for this many seconds closes: its daemon has died."""


@dataclass(frozen=True)
class Report:
    address: str
    results: list[Result] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """The instances that the worker needs first."""
    fault: str = ""
    state: WorkerState | None = None


class Session:
    def __init__(self, spec: SessionSpec) -> None:
        self.spec, self.problem = spec, restore_problem(spec.problem)
        self.sandbox = choose_sandbox(spec.sandbox, trusted=spec.trusted, notify=log.info)
        self.instances: dict[str, Instance] = {}
        self.worker: Worker | None = None
        self.renewed = asyncio.Event()
        self.expiry: asyncio.Task[None] | None = None

    def close(self) -> None:
        if self.worker:
            self.worker.close()
        self.worker, self.instances = None, {}
        del self.problem
        gc.collect()  # a user's problem has processes, which end with it


_sessions: dict[tuple[str, str], Session] = {}
_cores: dict[str, tuple[int, IO[str] | None]] = {}
"""A Dask worker keeps its core for life, so that a resumed run finds the machines that its records name."""


async def prepare(spec: SessionSpec, dask_worker: Any) -> str:
    """Returns a name for the host. Cloned machines share a host name, so it holds the IP address too."""
    await close_session(spec.session_id, dask_worker)
    session = _sessions[dask_worker.address, spec.session_id] = await asyncio.to_thread(Session, spec)
    session.expiry = asyncio.create_task(_close_on_expiry(session, dask_worker))
    return f"{platform.node()} ({dask_worker.ip})"


async def take_core(session_id: str, taken: set[int], dask_worker: Any) -> tuple[int, str]:
    """Takes a core outside `taken`, and opens the worker to the session's tasks. Returns core and sandbox."""
    address = dask_worker.address
    session = _sessions[address, session_id]
    free = [core for core in session.sandbox.cores() if core not in taken]
    if not free:
        raise SandboxError("Other workers have all its cores. Start at most one worker for each core.")
    if address not in _cores or _cores[address][0] not in free:
        _cores[address] = claim_core(free, set())
    core, spec = _cores[address][0], session.spec
    session.worker = Worker(session.sandbox, core, session.problem, spec.dummies, spec.limits, log.info)
    await dask_worker.set_resources(**{session_id: 1})
    return core, session.sandbox.name


def deliver(session_id: str, instance: Instance, dask_worker: Any) -> None:
    if session := _sessions.get((dask_worker.address, session_id)):
        session.instances[instance.name] = instance


def renew(session_id: str, dask_worker: Any) -> bool:
    if session := _sessions.get((dask_worker.address, session_id)):
        session.renewed.set()
    return session is not None


async def close_session(session_id: str, dask_worker: Any) -> None:
    if session := _sessions.pop((dask_worker.address, session_id), None):
        if session.expiry and session.expiry is not asyncio.current_task():
            session.expiry.cancel()
        await asyncio.to_thread(session.close)
        await dask_worker.set_resources(**{session_id: 0})


def work(session_id: str, jobs: list[Job]) -> Report:
    """Each job's instance is empty, and named by the digest of the one that it stands for."""
    address = get_worker().address
    session = _sessions.get((address, session_id))
    if session is None or (worker := session.worker) is None:
        return Report(address, fault="It had given up on this daemon.")
    instances = session.instances
    if missing := sorted({job.instance.name for job in jobs} - instances.keys()):
        return Report(address, missing=missing)
    try:
        results = [worker.run(replace(job, instance=instances[job.instance.name])) for job in jobs]
    except SandboxError as error:
        return Report(address, fault=str(error))
    return Report(address, results, state=worker.state)


async def _close_on_expiry(session: Session, dask_worker: Any) -> None:
    with contextlib.suppress(TimeoutError):
        while True:
            async with asyncio.timeout(session.spec.lease):
                await session.renewed.wait()
            session.renewed.clear()
    await close_session(session.spec.session_id, dask_worker)
