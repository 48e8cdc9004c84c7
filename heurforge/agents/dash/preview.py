"""Which solver a DASH agent will be asked about next."""

import numpy as np

from heurforge.agents.dash.recipe import Recipe
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.settings import INBOX
from heurforge.store.candidates import ACCEPTED, PENDING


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
    parent = await recipe.draw_parent(store, np.random.default_rng([settings.seed, number]))
    return Brief(agent, half, await store.solvers.get(parent), number)
