"""Which solver a DASH agent will be asked about next."""

import numpy as np

from heurforge.agents.dash.layers import LAYERS, Discoverer, Layer
from heurforge.agents.proposing.briefing import Brief
from heurforge.settings import INBOX, Settings
from heurforge.store.candidates import ACCEPTED, PENDING
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store


def layers_of(settings: Settings) -> list[type[Layer]]:
    kinds = [Discoverer] if settings.strategy == "sampling" else LAYERS
    return [kind for kind in kinds if kind.layer not in settings.without]


async def draw_parent(store: Store, settings: Settings, rng: np.random.Generator) -> str:
    """Each place in the population is half as likely to be the parent as the one before."""
    population = (await store.solvers.slots())[POPULATION]
    weights = 0.5 ** np.arange(len(population))
    parent = population[rng.choice(len(population), p=weights / weights.sum())].solver
    return str(await store.get("seed")) if settings.strategy == "sampling" else parent


async def next_brief(store: Store, settings: Settings, agent: str, running: bool) -> Brief:
    """For the oldest lineage that has yet to pass the agent, or else for the lineage that would start next.

    A request that is in flight has passed while the daemon is `running`; otherwise it will be sent again.
    """
    half = next(kind.half for kind in LAYERS if kind.name == agent)
    for lineage in await store.lineages.unarchived():
        candidates = await store.candidates.in_lineage(lineage.id)
        own = [c for c in candidates if c.agent == agent]
        sent = [p for c in own for p in await store.prompts.of(c.id) if running or p.reply or p.model == INBOX]
        passed = sent or any(c.solver or c.outcome.status != PENDING for c in own)
        if not lineage.final and not passed:
            accepted = [c.solver for c in candidates if c.solver and c.outcome.status == ACCEPTED]
            return Brief(agent, half, await store.solvers.get([lineage.parent, *accepted][-1]), lineage.id)
    number = await store.lineages.next_id()
    parent = await draw_parent(store, settings, np.random.default_rng([settings.seed, number]))
    return Brief(agent, half, await store.solvers.get(parent), number)
