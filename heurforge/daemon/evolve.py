"""A run from start to end. Cancelling `evolve` stops it; calling it again resumes it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

from heurforge.agents.context import Context
from heurforge.agents.proposing.author import vet_seed, write_seed
from heurforge.agents.registry import strategy_named
from heurforge.agents.strategy import Search
from heurforge.agents.usage import idle_settings
from heurforge.daemon import lock
from heurforge.daemon.closing_test import examine
from heurforge.daemon.first_solvers import set_seed
from heurforge.daemon.monitor import Listener, Monitor
from heurforge.daemon.setup import new_settings, settings_for
from heurforge.daemon.state import Ending
from heurforge.daemon.status import status
from heurforge.daemon.wiring import open_context
from heurforge.errors import HeurforgeError
from heurforge.problems.base import Problem
from heurforge.settings import OFFLINE, Settings
from heurforge.solvers.result import Status
from heurforge.store.database import StoreError
from heurforge.store.store import FILENAME, Store, open_store

T = TypeVar("T")
Serve = Callable[[Store, Settings, Callable[[str], None]], contextlib.AbstractAsyncContextManager[object]]
"""Opens a server for as long as the run lasts. It gets the store, the settings, and a way to tell the user."""
SETTLING_SECONDS = 1.0
"""A run counts as up once its agents have worked for this long without an error."""


async def evolve(
    problem: Problem,
    folder: Path,
    given: dict[str, Any],
    listener: Listener,
    *,
    on_up: Callable[[], None] = lambda: None,
    serve: Serve = lambda store, settings, notify: contextlib.nullcontext(),
) -> dict[str, Any]:
    """`given` holds only the settings that the user chose. `on_up` is called after start-up. Returns the status."""
    if not (folder / FILENAME).exists():
        new_settings(problem, given)  # so that a mistake leaves no folder behind
    folder.mkdir(parents=True, exist_ok=True)
    with lock.hold(folder):
        async with open_store(folder, create=True) as store:
            settings = await settings_for(store, problem, given)
            monitor = Monitor(store, listener, await store.events.last_id())
            for warning in idle_settings(settings, given):
                await store.events.add("warning", warning)
            await _run_and_record_ending(store, problem, settings, monitor, on_up, serve)
    async with open_store(folder) as store:
        return await status(store)


async def _run_and_record_ending(
    store: Store, problem: Problem, settings: Settings, monitor: Monitor, on_up: Callable[[], None], serve: Serve
) -> None:
    store.database.on_full = monitor.notify
    ending = Ending(state="stopped", reason="Stopped; the same command resumes the run.")
    try:
        await store.set("ending", Ending())
        async with serve(store, settings, monitor.notify):
            reason = await _run_with_background(
                _open_and_work(store, problem, settings, monitor, on_up), monitor.watch()
            )
        ending = Ending(state="finished", reason=reason)
    except Exception as error:
        ending = Ending(state="failed", reason=str(error))
        raise
    finally:
        store.database.on_full = None
        with contextlib.suppress(StoreError):
            async with store.transaction() as tx:
                store.put(tx, "ending", ending)
                store.events.record(tx, "error" if ending.state == "failed" else ending.state, ending.reason)
            await monitor.flush()


async def _open_and_work(
    store: Store, problem: Problem, settings: Settings, monitor: Monitor, on_up: Callable[[], None]
) -> str:
    async with open_context(store, problem, settings, monitor) as context:
        tried = asyncio.Event()
        try:
            work = _run_with_background(_work(context, tried), _announce(context, monitor, tried, on_up))
            return await _run_with_background(work, monitor.heartbeat(context))
        finally:
            store.database.on_full = None
            with contextlib.suppress(StoreError):
                await monitor.record(context)


async def _announce(context: Context, monitor: Monitor, tried: asyncio.Event, on_up: Callable[[], None]) -> None:
    """Start-up is over when the seed has run, or when that waits for a person, a model or a cluster's first worker."""
    while not tried.is_set() and not monitor.paused and context.evaluator.executor.workers():
        await asyncio.sleep(0.1)
    await asyncio.sleep(SETTLING_SECONDS)
    await monitor.flush()
    on_up()


async def _work(context: Context, tried: asyncio.Event) -> str:
    store, settings = context.store, context.settings
    workers = context.evaluator.executor.workers()
    kinds = " or ".join(sorted({worker.sandbox for worker in workers}))
    source = (
        "without a model (offline)" if settings.models == {OFFLINE} else f"with {', '.join(sorted(settings.models))}"
    )
    noun = "worker" if len(workers) == 1 else "workers"
    where = f"{len(workers)} {kinds} {noun}" if workers else "the workers that will join"
    await store.events.add("started", f"Evolving {context.problem.name} {source}, on {where}.")
    if await store.get("seed") is None:
        tried.set()
        seed = await write_seed(context)
        async with store.transaction() as tx:
            set_seed(tx, store, seed)
    else:
        await vet_seed(context)
    search = strategy_named(settings.strategy).search(context)
    tried.set()
    await _run_with_background(search.run(), _keep_judging_submissions(context, search))
    await _judge_submissions(context, search)
    spent = await context.budget.spent()
    if settings.evaluations != 0:
        await _refuse_idle_run(context, spent)
    await store.events.add("testing", "Running the seed and the result on the test instances.")
    await store.set("test", await examine(context))
    return f"The budget in {spent} is spent; raise it to go on." if spent else "Offline mode has nothing left to try."


async def _refuse_idle_run(context: Context, spent: str | None) -> None:
    """A run that has never had a proposal to judge must not look like a success."""
    store = context.store
    if not (counts := await store.candidates.counts()):
        raise HeurforgeError(
            f"The budget in {spent} ran out before the first evaluation. Raise it to go on."
            if spent
            else "Offline mode found nothing to change: the seed has no knobs or stopping rules. Pass --model."
        )
    if counts.keys() == {Status.SYNTAX} and not await store.prompts.any_answered():
        (first,) = await store.candidates.after(0, 1)
        raise HeurforgeError(f"No prompt got an answer: {first.outcome.reason} Check the server, and raise the budget.")


async def _judge_submissions(context: Context, search: Search) -> None:
    """Judges the solvers that users have handed in."""
    for candidate in await context.store.candidates.pending():
        if candidate.agent == "user" and candidate.solver:
            solver = (await context.store.solvers.get(candidate.solver)).solver
            await context.proposer.decide(candidate, await search.consider(solver))


async def _keep_judging_submissions(context: Context, search: Search) -> None:
    while True:
        await _judge_submissions(context, search)
        await asyncio.sleep(0.5)


async def _run_with_background(main: Awaitable[T], background: Coroutine[Any, Any, None]) -> T:
    """Awaits `main` while `background` runs. The first error in either ends both, and is raised bare."""
    try:
        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(background)
            result = await main
            task.cancel()
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
    return result
