"""Every evaluated solver's results on the training instances. The pools follow from it, so a restart loses none."""

from collections.abc import Iterable, Mapping

import numpy as np

from heurforge.agents.dyca import pools
from heurforge.agents.proposing.briefing import Briefing
from heurforge.problems.base import Array
from heurforge.store.instances import InstanceRow
from heurforge.store.objectives import training_objectives
from heurforge.store.solvers import POPULATION


class Archive:
    def __init__(self, rows: Iterable[InstanceRow], sign: int, method: str) -> None:
        """`method` is the setting `pools`."""
        self.rows, self._sign, self.method = [row for row in rows if row.split == "train"], sign, method
        self.clustered = method == "features"
        """Whether the rows' groups are the method's clusters yet."""
        self._objectives: dict[str, Array] = {}

    @classmethod
    async def load(cls, briefing: Briefing) -> "Archive":
        """Holds the seed, and each solver that has a valid result on every instance."""
        store = briefing.store
        archive = cls(briefing.rows.values(), briefing.problem.sign, briefing.settings.pools)
        seed = await store.get("seed")
        if await store.get("clusters"):
            archive.clustered = True
        for name, results in (await training_objectives(store.database)).items():
            if len(results) == len(archive.rows) and (name == seed or None not in results.values()):
                archive.add(name, results)
        return archive

    def add(self, name: str, objectives: Mapping[int, float | None]) -> None:
        self._objectives[name] = np.array([objectives[row.id] for row in self.rows], float)

    @property
    def names(self) -> list[str]:
        return list(self._objectives)

    def groups(self) -> Array:
        return np.array([row.grp if self.clustered else 0 for row in self.rows])

    def columns(self, pool: int) -> Array:
        return np.arange(len(self.rows)) if pool == POPULATION else np.flatnonzero(self.groups() == pool)

    def gaps(self, names: Iterable[str] | None = None) -> Array:
        """Against today's references. A failure counts as 100 points worse than the worst result on its instance."""
        reference, initial = np.array([(row.reference, row.initial) for row in self.rows]).T
        scale = np.where(reference != 0, np.abs(reference), np.where(initial != 0, np.abs(initial), 1.0))
        gaps: Array = self._sign * (np.array([*self._objectives.values(), initial]) - reference) / scale
        gaps = np.where(np.isnan(gaps), np.nanmax(gaps, axis=0) + 1, gaps)[:-1]
        index = {name: row for row, name in enumerate(self._objectives)}
        return gaps if names is None else gaps[[index[name] for name in names]]

    def ranking(self, pool: int) -> list[str]:
        names = self.names
        return [names[row] for row in pools.ranked(self.gaps()[:, self.columns(pool)])]

    def pools(self) -> dict[int, list[str]]:
        """By library slot: the shared pool, and each cluster's specialists if the method has any."""
        found, groups, names = {POPULATION: self.ranking(POPULATION)[: pools.SIZE]}, self.groups(), self.names
        if self.method in ("dyca", "complementary"):
            found[POPULATION] = [
                names[row] for row in pools.complementary(self.gaps(), pools.balancing_weights(groups))
            ]
        if self.clustered:
            found |= {group: self.ranking(group)[: pools.SIZE] for group in np.unique(groups).tolist()}
        return found

    def portfolio(self) -> list[str]:
        """At most a pool's worth: the best specialists, then the shared pool, or under `features` the runners-up."""
        specialists = self.pools()
        shared = specialists.pop(POPULATION)
        depth = pools.SIZE if self.method == "features" else 1
        order = [names[rank] for rank in range(depth) for names in specialists.values() if rank < len(names)]
        return list(dict.fromkeys(order + shared))[: pools.SIZE]
