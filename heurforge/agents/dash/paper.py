"""The published method: a lineage passes the four agents in turn, and each candidate is judged once, on one batch."""

import contextlib
from dataclasses import replace

import numpy as np

from heurforge.agents.context import Context
from heurforge.agents.dash.archivist import Archivist
from heurforge.agents.dash.layers import Layer
from heurforge.agents.dash.recipe import Recipe
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.evaluation.acceptance import PaperRule
from heurforge.evaluation.grouping import by_group, stratified_batch
from heurforge.evaluation.race import race
from heurforge.settings import INBOX
from heurforge.solvers.library import Entry
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, PENDING, Candidate, Lineage, Outcome
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store

MAX_BARREN = 10
"""After this many lineages in a row without a proposal, offline mode has nothing left to try."""
FEWEST_RUNS = 4
"""A parent has had this many runs before a prompt describes it."""


class Lineages:
    def __init__(self, context: Context, recipe: Recipe) -> None:
        self._context, self._store, self._settings, self._recipe = context, context.store, context.settings, recipe
        self._layers = [kind(context) for kind in recipe.layers_of(self._settings)]
        self._archivist = Archivist(context)
        self.lock = self._archivist.lock
        self._barren = 0

    def running(self) -> contextlib.AbstractAsyncContextManager[None]:
        return contextlib.nullcontext()

    async def begin(self) -> Lineage | None:
        if self._barren >= MAX_BARREN:
            return None
        number = await self._store.lineages.next_id()
        rng = np.random.default_rng([self._settings.seed, number])
        parent = await _draw_parent(self._recipe, self._store, rng)
        groups = by_group(self._context.evaluator.rows.values(), "train")
        lineage = Lineage(number, parent, stratified_batch(groups, self._settings.blocks, rng), None)
        await self._store.lineages.create(lineage)
        return lineage

    async def develop(self, lineage: Lineage) -> None:
        self._barren += 1
        if lineage.final is None:
            current = await self._store.solver(lineage.parent)
            for layer in self._layers:
                if candidate := await self._step(layer, lineage, current):
                    self._barren = 0
                    if candidate.solver and candidate.outcome.status == ACCEPTED:
                        current = await self._store.solver(candidate.solver)
            await self._store.lineages.finish(lineage.id, current.solver.id)
            lineage = replace(lineage, final=current.solver.id)
        await self._archivist.file(lineage)

    async def consider(self, solver: Solver) -> Outcome:
        return await self._archivist.admit(solver)

    async def nominate(self, names: list[str]) -> None:
        await self._archivist.nominate(names)

    async def close(self) -> None:
        """Every candidate has been judged already."""

    async def _step(self, layer: Layer, lineage: Lineage, parent: Entry) -> Candidate | None:
        context, settings = self._context, self._settings
        earlier = [c for c in await self._store.candidates.in_lineage(lineage.id) if c.agent == layer.name]
        if not earlier and await context.budget.spent():
            return None
        block = len(lineage.cases) // settings.blocks
        await context.evaluator.scores(parent.solver, lineage.cases[: max(FEWEST_RUNS, block)])
        scores = await context.briefing.scores(parent.solver)
        rule = PaperRule(layer.layer, None if "tldr" in settings.without else settings.metric)
        return await context.proposer.develop(
            Brief(layer.name, layer.half, parent, lineage.id),
            lambda rng: layer.offline(parent.solver, scores, rng),
            lambda child: race(context.evaluator, parent.solver, child, lineage.cases, block, rule),
            lineage=lineage.id,
            resume=earlier[0] if earlier else None,
        )


async def next_brief(recipe: Recipe, briefing: Briefing, agent: str, running: bool) -> Brief:
    """For the oldest lineage that has yet to pass the agent, or else for the lineage that would start next.

    A request that is in flight has passed while the daemon is `running`; otherwise it will be sent again.
    """
    store, settings = briefing.store, briefing.settings
    half = next(kind.half for kind in recipe.layers if kind.name == agent)
    for lineage in await store.lineages.unarchived():
        candidates = await store.candidates.in_lineage(lineage.id)
        own = [c for c in candidates if c.agent == agent]
        sent = [p for c in own for p in await store.prompts.of(c.id) if running or p.reply or p.model == INBOX]
        passed = sent or any(c.solver or c.outcome.status != PENDING for c in own)
        if not lineage.final and not passed:
            accepted = [c.solver for c in candidates if c.solver and c.outcome.status == ACCEPTED]
            return Brief(agent, half, await store.solvers.get([lineage.parent, *accepted][-1]), lineage.id)
    number = await store.lineages.next_id()
    parent = await _draw_parent(recipe, store, np.random.default_rng([settings.seed, number]))
    return Brief(agent, half, await store.solvers.get(parent), number)


async def _draw_parent(recipe: Recipe, store: Store, rng: np.random.Generator) -> str:
    """Each place in the population is half as likely to be the parent as the one before."""
    population = (await store.solvers.slots())[POPULATION]
    weights = 0.5 ** np.arange(len(population))
    parent = population[rng.choice(len(population), p=weights / weights.sum())].solver
    return str(await store.get("seed")) if recipe.from_seed else parent
