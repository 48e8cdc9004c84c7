"""Shares the replies among the agents by what they have gained, and picks the solver that each starts from."""

from collections.abc import Mapping, Sequence

import numpy as np

from heurforge.agents.selection.contest import NEAR
from heurforge.agents.selection.standings import Standings
from heurforge.store.candidates import PENDING, Candidate

MEMORY, TURNS = 60, 20
"""Gains are counted over this many of the latest candidates, and turns over this many."""
PRIOR_REPLIES = 3
"""An agent's usual gain counts as much as this many of its candidates."""
LEAST_SHARE = 0.04
FALL_OFF = 0.3
"""Each place among the possible parents is this much as likely as the one before."""


def shares(usual_gains: Mapping[str, float], latest: Sequence[Candidate]) -> dict[str, float]:
    """In proportion to each agent's mean gain per candidate. Every agent keeps a small share."""
    rates = {}
    for agent, usual in usual_gains.items():
        gains = [c.outcome.summary.get("gain", 0.0) for c in latest if c.agent == agent and c.outcome.status != PENDING]
        rates[agent] = (PRIOR_REPLIES * usual + sum(gains)) / (PRIOR_REPLIES + len(gains))
    total = sum(rates.values())
    return {agent: LEAST_SHARE + (1 - LEAST_SHARE * len(rates)) * rate / total for agent, rate in rates.items()}


def most_due(usual_gains: Mapping[str, float], turns: Sequence[str], latest: Sequence[Candidate]) -> list[str]:
    """The agents, by how far each has fallen behind its share of the latest `turns`, which start with the newest."""
    due, turns = shares(usual_gains, latest), [agent for agent in turns if agent in usual_gains][:TURNS]
    return sorted(due, key=lambda agent: turns.count(agent) - due[agent] * (len(turns) + 1))


def parents(best: str, standings: Standings, rng: np.random.Generator) -> list[str]:
    """The best solver and its near misses, in an order that favours the highest estimate, confirmed or not."""
    merits = {best: 0.0} | {miss.solver: miss.merit for miss in standings.near_misses() if miss.merit >= NEAR}
    ranked = sorted(merits, key=lambda name: -merits[name])
    weights = FALL_OFF ** np.arange(len(ranked))
    return [ranked[place] for place in rng.choice(len(ranked), len(ranked), replace=False, p=weights / weights.sum())]
