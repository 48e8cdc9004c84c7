"""Finds a rejected candidate that is worth going on from: steps that are too small to prove can add up."""

import math
from dataclasses import dataclass

from heurforge.agents.context import Context
from heurforge.solvers.library import Entry
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import REJECTED

MEMORY = 20
PRICE_OF_TIME = 0.7
"""The gain in gap that a solver is expected to get for nothing from e times as much time."""


@dataclass(frozen=True)
class NearMiss:
    solver: Solver
    slowdown: float
    """Its time over its parent's."""


async def near_miss(context: Context, agent: str, parent: Entry) -> NearMiss | None:
    """The most promising of the agent's recent children of this parent, if any had a smaller gap for its time."""
    misses = []
    for candidate in await context.store.candidates.recent(agent, MEMORY):
        found = candidate.outcome.summary
        if candidate.parent == parent.solver.id and candidate.outcome.status == REJECTED and found:
            slowdown = found["child"]["seconds"] / found["parent"]["seconds"]
            loss = found["change"] + PRICE_OF_TIME * math.log(max(slowdown, 1.0))
            misses += [(loss, str(candidate.solver), slowdown)] * (loss < 0)
    if not misses or not context.briefing.strategy.feedback:
        return None
    _, name, slowdown = min(misses)
    entry = await context.store.solvers.get(name)
    return NearMiss(entry.solver, slowdown) if entry.generated == parent.generated else None
