"""Chooses the pool, the operator and the parents of each step."""

import numpy as np

from heurforge.agents.dyca.allocation import SHARED_POOL_SHARE, SHARED_POOL_SHARE_IF_STABLE, shares
from heurforge.agents.dyca.archive import Archive
from heurforge.agents.dyca.ledger import Ledger, Step
from heurforge.agents.dyca.pools import SIZE, favouring_first, furthest_pair
from heurforge.settings import Settings
from heurforge.store.solvers import POPULATION

PATIENCE = 3
"""A specialist pool is crossed with another after every run of this many steps without gain."""
CONTRASTED = 2
"""A summary compares this many of a pool's best with as many weaker solvers."""


def initial_steps(settings: Settings) -> int:
    """Enough to fill a pool beside the seed, but at most a third of the budget."""
    return min(SIZE - 1, max(1, (settings.evaluations or 10**9) // 3))


class Planner:
    """Plans the step after those in the ledger. The same store gives the same plan."""

    def __init__(self, archive: Archive, ledger: Ledger, settings: Settings, seed: str) -> None:
        self._archive, self._ledger, self._settings, self._seed = archive, ledger, settings, seed
        self._number, self._pools = ledger.issued + 1, archive.pools() if archive.names else {POPULATION: [seed]}
        self._clusters = [pool for pool in self._pools if pool != POPULATION]
        self._rng = np.random.default_rng([settings.seed, self._number, *b"dyca"])

    def plan(self) -> Step:
        if self._number <= initial_steps(self._settings):
            return self.step("initialiser", POPULATION)
        pool = self._pool()
        return self.step(self._agent(pool), pool)

    def preview(self, agent: str) -> Step:
        """A step as this agent would get it."""
        if self._clusters and agent in ("crosser", "summariser"):
            return self.step(agent, self._cluster())
        return self.step(agent, POPULATION)

    def step(self, agent: str, pool: int) -> Step:
        members, rng = self._pools[pool], self._rng
        parents = [self._seed if agent == "initialiser" else members[favouring_first(len(members), rng)]]
        if agent == "complementer" and len(members) > 1:
            parents = [members[index] for index in furthest_pair(self._archive.gaps(members), rng)]
        elif agent == "crosser":
            mates = [self._pools[other][0] for other in self._clusters if other != pool]
            mates = [name for name in mates if name != parents[0]] or [name for name in members if name != parents[0]]
            if mates:
                parents.append(mates[rng.integers(len(mates))])
        return Step(number=self._number, agent=agent, pool=pool, parents=parents)

    def _pool(self) -> int:
        share = 0.0
        if self._archive.method == "dyca":
            share = SHARED_POOL_SHARE_IF_STABLE if self._ledger.stable else SHARED_POOL_SHARE
        return POPULATION if not self._clusters or self._rng.random() < share else self._cluster()

    def _cluster(self) -> int:
        if self._archive.method == "features":
            return self._clusters[self._rng.integers(len(self._clusters))]
        best = self._archive.gaps(self._pools[cluster][0] for cluster in self._clusters)
        gaps = {k: float(row[self._archive.columns(k)].mean()) for k, row in zip(self._clusters, best, strict=True)}
        return int(self._rng.choice(self._clusters, p=list(shares(gaps, self._ledger.stalled).values())))

    def _agent(self, pool: int) -> str:
        members, stalled = len(self._pools[pool]), self._ledger.stalled.get(pool, 0)
        if pool == POPULATION:
            other = "crosser" if self._archive.method == "mean" else "complementer"
            possible = members > 1
        elif stalled and stalled % PATIENCE == 0 and members > 1:
            return "crosser"
        else:
            other, possible = "summariser", members >= 2 * CONTRASTED
        return other if possible and self._rng.random() < 0.5 else "refiner"


def contrast(archive: Archive, pool: int) -> tuple[list[str], list[str]]:
    """A pool's best, and weaker solvers: the last of the twenty best, which are poor but seldom broken."""
    ranking = archive.ranking(pool)[: 2 * SIZE]
    return ranking[:CONTRASTED], ranking[CONTRASTED:][-CONTRASTED:]
