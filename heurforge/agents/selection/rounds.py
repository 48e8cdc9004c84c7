"""Plans the next round: one instance under a fresh seed, on which the best solver and a few challengers take turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from heurforge.agents.selection.records import Record
from heurforge.store.instances import InstanceRow
from heurforge.store.runs import Case

NEWCOMERS, OTHERS = 3, 2
"""The most challengers in a round that an agent waits for, and in one that none does."""
CONFIRMING_TURN = 3
"""Every third round is for confirmations alone, so that they get to run on validation instances."""


@dataclass(frozen=True)
class Round:
    case: Case
    entrants: list[Record]


class RoundPlanner:
    def __init__(self, rows: Iterable[InstanceRow], rng: np.random.Generator) -> None:
        rows = list(rows)
        self.training = [row.id for row in rows if row.split == "train"]
        self.validation = [row.id for row in rows if row.split == "validation"]
        self._rng, self._turn = rng, 0

    def fresh_case(self, instance: int) -> Case:
        return Case(instance, int(self._rng.integers(2**31)))

    def shuffled(self, instances: Sequence[int]) -> list[int]:
        return [int(instance) for instance in self._rng.permutation(instances)]

    def plan(self, records: Iterable[Record], *, spare: bool) -> Round | None:
        """A round with no challenger that an agent waits for starts only if a core is `spare`."""
        wanting = [record for record in records if record.wants_runs()]
        wanting.sort(key=_urgency)
        if not wanting or not (spare or wanting[0].waited_for):
            return None
        self._turn += 1
        waited_for = sum(record.waited_for for record in wanting)
        entrants = wanting[: min(NEWCOMERS, max(OTHERS, waited_for))]
        confirming = [record for record in entrants if record.confirming]
        if confirming and self._turn % CONFIRMING_TURN == 0:
            entrants = confirming
        return Round(self.fresh_case(self._instance(entrants)), entrants)

    def _instance(self, entrants: list[Record]) -> int:
        """The one that they have seen least. Only a confirmation may use validation instances, and takes them first."""
        pool = self.shuffled(self.training)
        if all(record.confirming for record in entrants):
            pool = self.shuffled(self.validation) + pool
        visits = [record.visits() for record in entrants]
        return min(pool, key=lambda instance: [seen[instance] for seen in visits])


def _urgency(record: Record) -> tuple[int, float]:
    """Newcomers, then confirmations that an agent waits for, then all others by how good they may be."""
    if record.waited_for:
        return (1 if record.confirming else 0), -record.optimism()
    return 2, -record.optimism()
