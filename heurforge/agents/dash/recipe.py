"""What can be varied in DASH's loop: which agents a lineage passes, and which solver it starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heurforge.agents.dash.layers import Layer
from heurforge.settings import Settings
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store


@dataclass(frozen=True)
class Recipe:
    layers: Sequence[type[Layer]]
    from_seed: bool = False
    """Whether every lineage starts from the seed, rather than from a member of the population."""

    def layers_of(self, settings: Settings) -> list[type[Layer]]:
        return [kind for kind in self.layers if kind.layer not in settings.without]

    async def draw_parent(self, store: Store, rng: np.random.Generator) -> str:
        """Each place in the population is half as likely to be the parent as the one before."""
        population = (await store.solvers.slots())[POPULATION]
        weights = 0.5 ** np.arange(len(population))
        parent = population[rng.choice(len(population), p=weights / weights.sum())].solver
        return str(await store.get("seed")) if self.from_seed else parent
