"""Puts a run's parts together."""

import contextlib
import functools
from collections.abc import AsyncIterator

from heurforge.agents.context import Context
from heurforge.agents.proposing.briefing import Briefing
from heurforge.agents.proposing.budget import Budget
from heurforge.agents.proposing.model_client import ModelClient
from heurforge.agents.proposing.proposer import Proposer
from heurforge.agents.proposing.spending import Spending
from heurforge.daemon.monitor import Monitor
from heurforge.daemon.setup import prepare, reference_solver
from heurforge.daemon.state import Live
from heurforge.evaluation.evaluator import Evaluator
from heurforge.llm.sources import open_sources
from heurforge.problems.base import Problem
from heurforge.sandbox.executors import open_executor
from heurforge.settings import OFFLINE, Settings
from heurforge.store.store import Store


@contextlib.asynccontextmanager
async def open_context(store: Store, problem: Problem, settings: Settings, monitor: Monitor) -> AsyncIterator[Context]:
    async with contextlib.AsyncExitStack() as stack:
        notify, answered = functools.partial(store.events.add, "warning"), await store.prompts.models_answered()
        sources = await stack.enter_async_context(open_sources(settings, settings.models, notify, answered))
        spending = Spending(store, settings)
        await spending.resume()
        await prepare(store, problem, settings)
        for model, source in sources.items():
            if not await spending.exhausted():
                await spending.add(model, await source.check(model))
        executor = await stack.enter_async_context(
            open_executor(
                problem,
                [instance.data for instance in await store.instances.dummies()],
                trusted=settings.models == {OFFLINE} and not await store.solvers.any_generated(),
                notify=monitor.notify,
                sandbox=settings.sandbox,
                workers=settings.workers,
                scheduler=settings.scheduler,
            )
        )
        rows = await store.instances.rows()
        seed = (await store.solver("seed")).solver if await store.get("seed") else None
        evaluator = Evaluator(
            store,
            problem,
            executor,
            rows,
            reference=reference_solver(problem, seed),
            reference_effort=settings.reference_effort,
            gate=monitor.gate,
        )
        budget = Budget(store, settings, (await store.load("live", Live)).seconds, monitor.gate)
        briefing = Briefing(store, problem, settings, rows)
        model_client = ModelClient(briefing, budget, sources)
        proposer = Proposer(briefing, budget, model_client)
        yield Context(settings, problem, store, evaluator, budget, briefing, model_client, proposer)
