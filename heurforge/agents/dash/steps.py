"""The default method: a lineage is one step by one agent, and a running estimate judges its candidate."""

import contextlib
import itertools
from typing import NamedTuple

import numpy as np

from heurforge.agents.context import Context
from heurforge.agents.dash import allocation
from heurforge.agents.dash.layers import Consolidator, Discoverer, Layer
from heurforge.agents.dash.recipe import Recipe
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.agents.selection.rivals import rivals_of
from heurforge.agents.selection.selector import Selector
from heurforge.agents.selection.standings import KEY, Standings
from heurforge.evaluation.scores import Score
from heurforge.settings import INBOX, OFFLINE
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, PENDING, Candidate, Lineage, Outcome
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION

OFFLINE_GAIN = 0.05
"""Offline proposals cost no tokens, so all agents start level."""
DESCRIBED_INSTANCES = 6
"""Before a prompt describes a parent, it has run twice on this many instances, which shows its noise."""
PATIENCE, SMALL_GAIN = 4, 0.04
"""Gains have stalled when this many new mechanisms in a row have gained less than this."""


class Task(NamedTuple):
    agent: str
    parent: str
    angle: int


class Steps:
    def __init__(self, context: Context, recipe: Recipe) -> None:
        self._context, self._store, self._settings, self._recipe = context, context.store, context.settings, recipe
        self._layers = {kind.name: kind(context) for kind in recipe.layers}
        self._agents = [kind.name for kind in recipe.layers_of(self._settings)]
        self._selector = Selector(context)
        self.lock = self._selector.contest.lock
        self._in_flight: dict[int, Task] = {}
        self._exhausted: set[tuple[str, str]] = set()
        """Agents, each with a parent for which it has no offline proposal left."""

    def running(self) -> contextlib.AbstractAsyncContextManager[None]:
        return self._selector.running()

    async def begin(self) -> Lineage | None:
        """A lineage's number sets its angle, so numbers whose angle is taken are skipped."""
        first = await self._store.lineages.next_id()
        await self._recall_tasks()
        for agent in await self._agents_by_turn():
            parents, angles = (
                await _parents(self._recipe, self._context.briefing, agent, first),
                self._layers[agent].angles,
            )
            for parent, number in itertools.product(parents, range(first, first + angles)):
                task = Task(agent, parent, number % angles)
                if self._is_open(task):
                    await self._store.lineages.create(lineage := Lineage(number, parent, [], None))
                    self._in_flight[number] = task
                    return lineage
        return None

    async def develop(self, lineage: Lineage) -> None:
        await self._recall_tasks()
        if task := self._in_flight.get(lineage.id):
            earlier = await self._pending(lineage)
            candidate = await self._step(lineage, task, earlier)
            if candidate is None:
                self._exhausted.add((task.agent, task.parent))
        await self._store.lineages.finish(lineage.id, self._selector.contest.best.id)
        self._in_flight.pop(lineage.id, None)

    async def consider(self, solver: Solver) -> Outcome:
        return await self._selector.consider(solver)

    async def nominate(self, names: list[str]) -> None:
        await self._selector.nominate(names)

    async def close(self) -> None:
        await self._selector.close()

    async def _step(self, lineage: Lineage, task: Task, earlier: Candidate | None) -> Candidate | None:
        layer, parent = self._layers[task.agent], await self._store.solver(task.parent)
        scores = await self._scores(parent.solver)

        async def test(child: Solver) -> Outcome:
            candidate = await self._pending(lineage)
            assert candidate
            if isinstance(layer, Consolidator):
                return await self._selector.judge_refactor(candidate, parent.solver, child)
            return await self._selector.judge(candidate, child)

        return await self._context.proposer.develop(
            await _brief(self._context.briefing, type(layer), task.parent, lineage.id),
            lambda rng: layer.offline(parent.solver, scores, rng),
            test,
            lineage=lineage.id,
            resume=earlier,
        )

    async def _scores(self, parent: Solver) -> list[Score]:
        context = self._context
        seeds = (0,) if self._settings.models == {OFFLINE} or not context.briefing.strategy.feedback else (0, 1)
        instances = self._selector.contest.planner.training[:DESCRIBED_INSTANCES]
        cases = [Case(instance, seed) for instance in instances for seed in seeds]
        if len(await context.briefing.scores(parent)) < len(cases):
            await context.evaluator.scores(parent, cases)
        return await context.briefing.scores(parent)

    def _is_open(self, task: Task) -> bool:
        """A model is never asked the same thing twice at once, unless independent samples are the point."""
        if (task.agent, task.parent) in self._exhausted:
            return False
        drawn_at_random = self._settings.model_of(task.agent) == OFFLINE and task.agent != Consolidator.name
        return drawn_at_random or self._recipe.from_seed or task not in self._in_flight.values()

    async def _agents_by_turn(self) -> list[str]:
        """One that the user has told something since its last candidate goes first."""
        latest, usual_gains = await self._store.candidates.latest(allocation.MEMORY), {}
        for agent in self._agents:
            offline = self._settings.model_of(agent) == OFFLINE
            usual_gains[agent] = OFFLINE_GAIN if offline else self._layers[agent].usual_gain
        begun = {candidate.lineage for candidate in latest}
        starting = [task.agent for number, task in self._in_flight.items() if number not in begun]
        agents = allocation.most_due(usual_gains, starting + [candidate.agent for candidate in latest], latest)
        steered = set()
        for item in await self._store.steering.guidance():
            heard = [c for c in latest if c.agent == item["agent"] and c.created > item["created"]]
            is_recent = len(latest) < allocation.MEMORY or item["created"] > latest[-1].created
            if item["active"] and is_recent and not heard and item["agent"] not in starting:
                steered.add(item["agent"])
        return sorted(agents, key=lambda agent: agent not in steered)

    async def _recall_tasks(self) -> None:
        """After a restart, the tasks in flight are those of the candidates that have no outcome yet."""
        for candidate in await self._store.candidates.pending():
            if candidate.lineage is not None and candidate.parent and candidate.agent in self._layers:
                angle = candidate.lineage % self._layers[candidate.agent].angles
                self._in_flight.setdefault(candidate.lineage, Task(candidate.agent, candidate.parent, angle))

    async def _pending(self, lineage: Lineage) -> Candidate | None:
        candidates = await self._store.candidates.in_lineage(lineage.id)
        return next((candidate for candidate in candidates if candidate.outcome.status == PENDING), None)


async def next_brief(recipe: Recipe, briefing: Briefing, agent: str, running: bool) -> Brief:
    """For a candidate of the agent's whose prompt has yet to go out, or else for the lineage that would start next.

    A request that is in flight has gone out while the daemon is `running`; otherwise it will be sent again.
    """
    store, layer = briefing.store, next(kind for kind in recipe.layers if kind.name == agent)
    for candidate in await store.candidates.pending():
        sent = [p for p in await store.prompts.of(candidate.id) if running or p.reply or p.model == INBOX]
        if candidate.agent == agent and candidate.parent and not sent and not candidate.solver:
            return await _brief(briefing, layer, candidate.parent, candidate.lineage or 0)
    number = await store.lineages.next_id()
    return await _brief(briefing, layer, (await _parents(recipe, briefing, agent, number))[0], number)


async def _parents(recipe: Recipe, briefing: Briefing, agent: str, number: int) -> list[str]:
    """A refactor can only take the place of the best solver, so it starts from no other."""
    store = briefing.store
    if recipe.from_seed:
        return [await store.get("seed")]
    best = (await store.solvers.slots())[POPULATION][0].solver
    if agent == Consolidator.name:
        return [best]
    rng = np.random.default_rng([briefing.settings.seed, number])
    return allocation.parents(best, await store.load(KEY, Standings), rng)


async def _brief(briefing: Briefing, layer: type[Layer], parent: str, number: int) -> Brief:
    entry, extra = await briefing.store.solver(parent), {}
    if briefing.strategy.feedback:
        latest = await briefing.store.candidates.recent(Discoverer.name, PATIENCE)
        gained = [c for c in latest if c.outcome.status == ACCEPTED or c.outcome.summary.get("gain", 0) >= SMALL_GAIN]
        extra = await rivals_of(briefing.store, entry.solver) | {"stalled": len(latest) == PATIENCE and not gained}
    return Brief(layer.name, layer.half, entry, number, extra, may_reschedule=layer is Discoverer)
