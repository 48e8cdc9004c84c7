"""Opens the executor that a command's flags ask for."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from heurforge.errors import InputError
from heurforge.problems.base import Data, Problem
from heurforge.sandbox.base import Executor, Notify
from heurforge.sandbox.choose import choose_sandbox
from heurforge.sandbox.pool import LocalExecutor


@contextlib.asynccontextmanager
async def open_executor(
    problem: Problem,
    dummies: list[Data],
    *,
    trusted: bool,
    notify: Notify,
    sandbox: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> AsyncIterator[Executor]:
    """`trusted` says that no model wrote any of the code that will run."""
    executor: Executor
    if scheduler is None:
        chosen = await asyncio.to_thread(choose_sandbox, sandbox, trusted=trusted, notify=notify)
        executor = LocalExecutor(chosen, problem, dummies, workers=workers, notify=notify)
    elif workers is not None:
        raise InputError("--workers counts this machine's cores, and --scheduler uses all of a cluster's. Give one.")
    else:
        try:
            from heurforge.sandbox.cluster.connect import connect
        except ModuleNotFoundError:
            raise InputError("--scheduler needs Dask: pip install 'heurforge[cluster]'.") from None
        executor = await connect(scheduler, problem, dummies, trusted=trusted, notify=notify, sandbox=sandbox)
    try:
        yield executor
    finally:
        await executor.close()
