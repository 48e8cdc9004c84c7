"""The executor for one machine: a worker per core, each with a thread."""

import asyncio
import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import IO

from heurforge.errors import InputError
from heurforge.problems.base import Data, Problem
from heurforge.sandbox.base import Job, Limits, MachineGone, Notify, Sandbox, WorkerState
from heurforge.sandbox.cores import claim_core
from heurforge.sandbox.worker import Worker
from heurforge.solvers.result import Result

MAX_OVERTAKEN = 8
"""How many later batches may start while one waits for the worker that has its mechanisms compiled."""


@dataclass(eq=False)
class _Batch:
    """Jobs that one worker runs, in order."""

    jobs: Sequence[Job]
    mechanisms: set[str]
    future: asyncio.Future[list[Result]]
    results: list[Result] = field(default_factory=list)
    overtaken: int = 0


class LocalExecutor:
    """Create it inside a running event loop. `notify` is called from other threads."""

    def __init__(
        self,
        sandbox: Sandbox,
        problem: Problem,
        dummies: list[Data],
        *,
        workers: int | None = None,
        limits: Limits = Limits(),  # noqa: B008
        notify: Notify = lambda text: None,
    ) -> None:
        cores = sandbox.cores()
        if workers is not None and not 1 <= workers <= len(cores):
            raise InputError(f"--workers must be from 1 to {len(cores)}: each worker needs a core of its own.")
        self._claims: dict[int, IO[str] | None] = {}
        for _ in range(workers or len(cores)):
            core, lock = claim_core(cores, set(self._claims))
            self._claims[core] = lock
        self._workers = [Worker(sandbox, core, problem, dummies, limits, notify) for core in self._claims]
        self._threads = ThreadPoolExecutor(len(self._workers), "worker")
        self._waiting: list[_Batch] = []
        self._idle = list(self._workers)
        self._latest: dict[Worker, set[str]] = {}
        """The mechanisms of each worker's last batch, which it may still be compiling."""
        self._closed = False

    async def run(self, jobs: Sequence[Job], machine: str | None = None, *, same_core: bool = False) -> list[Result]:
        if machine not in (None, self._workers[0].machine):
            raise MachineGone(machine)
        groups = [list(jobs)] if same_core and jobs else [[job] for job in jobs]
        loop = asyncio.get_running_loop()
        batches = [_Batch(group, {job.solver.mechanism_id for job in group}, loop.create_future()) for group in groups]
        self._waiting += batches
        self._dispatch()
        finished = await asyncio.gather(*(batch.future for batch in batches))
        return [result for results in finished for result in results]

    def workers(self) -> list[WorkerState]:
        return [worker.state for worker in self._workers]

    async def close(self) -> None:
        self._closed = True
        for batch in self._waiting:
            batch.future.cancel()
        await asyncio.gather(*(asyncio.to_thread(worker.close) for worker in self._workers))
        await asyncio.to_thread(self._threads.shutdown)
        for lock in filter(None, self._claims.values()):
            lock.close()

    def _dispatch(self) -> None:
        self._waiting = [batch for batch in self._waiting if not batch.future.done()]
        while self._idle and self._waiting:
            worker, index = self._match()
            for older in self._waiting[:index]:
                older.overtaken += 1
            batch = self._waiting.pop(index)
            self._idle.remove(worker)
            self._latest[worker] = batch.mechanisms
            self._start_next(worker, batch)

    def _match(self) -> tuple[Worker, int]:
        """An idle worker, and the index of the oldest batch that no busy worker could run with less compiling.

        If there is no such batch, the oldest is taken anyway, so that no core idles while work waits.
        """
        for index, batch in enumerate(self._waiting):
            worker = self._best_prepared(self._idle, batch)
            fewest = min(self._compilations(other, batch) for other in self._workers)
            if self._compilations(worker, batch) <= fewest or batch.overtaken >= MAX_OVERTAKEN:
                return worker, index
        return self._best_prepared(self._idle, self._waiting[0]), 0

    def _best_prepared(self, workers: list[Worker], batch: _Batch) -> Worker:
        return min(workers, key=lambda worker: self._compilations(worker, batch))

    def _compilations(self, worker: Worker, batch: _Batch) -> int:
        return sum(name not in worker.loaded for name in batch.mechanisms - self._latest.get(worker, set()))

    def _start_next(self, worker: Worker, batch: _Batch) -> None:
        job = batch.jobs[len(batch.results)]
        running = asyncio.get_running_loop().run_in_executor(self._threads, worker.run, job)
        running.add_done_callback(functools.partial(self._finish, worker, batch))

    def _finish(self, worker: Worker, batch: _Batch, running: asyncio.Future[Result]) -> None:
        error = running.exception()
        if batch.future.done():  # its caller has been cancelled
            pass
        elif error:
            batch.future.set_exception(error)
        elif self._closed:
            batch.future.cancel()
        else:
            batch.results.append(running.result())
            if len(batch.results) < len(batch.jobs):
                self._start_next(worker, batch)
                return
            batch.future.set_result(batch.results)
        self._idle.append(worker)
        self._dispatch()
