"""Updates the anchors and the clusters as solvers arrive (B-DISA), and keeps their history."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from pydantic import BaseModel

from heurforge.agents.context import Context
from heurforge.evaluation.anchors import patterns, select_anchors, tiers
from heurforge.evaluation.behaviour import MOST_CLUSTERS, agreement, fit_clusters
from heurforge.solvers.library import response
from heurforge.solvers.router import Router
from heurforge.store.runs import Case
from heurforge.store.transaction import Transaction

INTERVAL = 25
"""Candidates between two calibrations."""
STABLE = 0.8
"""The old clusters stay if the new ones agree with them this well."""


class Clustering(BaseModel):
    """One entry of a run's history of clusters."""

    evaluations: int
    anchors: list[str]
    """The solvers whose results tell the instances apart."""
    patterns: int
    """How many kinds of instance the anchors tell apart."""
    agreement: float | None
    """The adjusted Rand index between the new clusters and those before."""
    rebuilt: bool
    groups: dict[int, int]
    """Each instance's cluster."""
    sizes: list[int]
    """How many training instances each cluster has."""


@dataclass(frozen=True)
class Calibration:
    """A result that is not stored yet."""

    history: list[Clustering]
    """With the new entry at its end."""
    router: Router

    @property
    def groups(self) -> dict[int, int]:
        """The new cluster of each instance; empty if the old clusters stay."""
        return self.history[-1].groups if self.history[-1].rebuilt else {}


class Calibrator:
    def __init__(self, context: Context, splits: Sequence[str] = ("train",), most: int = MOST_CLUSTERS) -> None:
        """Clusters are fitted to the training instances alone, and then given to those of `splits`."""
        self._context, self._store, self._most = context, context.store, most
        rows = context.evaluator.rows.values()
        self._train = [row.id for row in rows if row.split == "train"]
        self._grouped = [row.id for row in rows if row.split in splits]

    async def last(self) -> Clustering | None:
        """The latest entry of the history, unless instances have been added since."""
        history = await self._history()
        return history[-1] if history and len(history[-1].groups) == len(self._grouped) else None

    async def calibrate(self, newcomers: Sequence[str], evaluations: int) -> Calibration:
        """Chooses among the old anchors and the newcomers. Writes nothing but the runs that it needs."""
        history, last = await self._history(), await self.last()
        old = history[-1].anchors if history else []
        names = list(dict.fromkeys([*old, *newcomers]))
        levels = tiers(np.array([await self._costs(name, self._train) for name in names]).reshape(-1, len(self._train)))
        rows = select_anchors(levels, len(old))
        if len(rows) == 1:  # a response is relative, so it takes two
            rows.append(int(np.abs(levels - levels[rows[0]]).sum(axis=1).argmax()))
        anchors = [names[row] for row in dict.fromkeys(rows)]
        responses = await self._responses(anchors, self._train)
        router = await asyncio.to_thread(fit_clusters, responses, self._context.settings.seed, self._most)
        groups = last.groups if last else {}
        found = [router.nearest(profile)[0] for profile in responses]
        index = agreement([groups[id_] for id_ in self._train], found) if last else None
        rebuilt = index is None or index < STABLE
        if rebuilt:
            groups = await self._assign(router, anchors if router.features else [])
        entry = Clustering(
            evaluations=evaluations,
            anchors=anchors,
            patterns=patterns(levels, rows),
            agreement=index,
            rebuilt=rebuilt,
            groups=groups,
            sizes=np.bincount([groups[id_] for id_ in self._train]).tolist(),
        )
        return Calibration([*history, entry], router)

    def adopt(self, tx: Transaction, calibration: Calibration) -> None:
        """Stores the calibration, and moves the evaluator's instances to their new clusters."""
        store, entry = self._store, calibration.history[-1]
        if entry.rebuilt:
            store.put(tx, "router", asdict(calibration.router))
            store.put(tx, "anchors", entry.anchors if calibration.router.features else [])
            store.solvers.clear_groups(tx)
            store.instances.regroup(tx, entry.groups)
            for id_, group in entry.groups.items():
                self._context.evaluator.rows[id_].grp = group
        store.put(tx, "clusters", calibration.history)
        store.events.record(tx, "clusters", _announcement(entry))

    async def _history(self) -> list[Clustering]:
        return [Clustering.model_validate(entry) for entry in await self._store.get("clusters", [])]

    async def _assign(self, router: Router, anchors: list[str]) -> dict[int, int]:
        responses = await self._responses(anchors, self._grouped)
        return {id_: router.nearest(profile)[0] for id_, profile in zip(self._grouped, responses, strict=True)}

    async def _responses(self, anchors: list[str], ids: list[int]) -> list[dict[str, float]]:
        table = [await self._costs(name, ids) for name in anchors]
        columns = [[None if math.isnan(row[at]) else row[at] for row in table] for at in range(len(ids))]
        return [response(anchors, column) for column in columns]

    async def _costs(self, name: str, ids: list[int]) -> list[float]:
        solver = (await self._store.solvers.get(name)).solver
        scores = await self._context.evaluator.scores(solver, [Case(id_, 0) for id_ in ids])
        return [score.sign * score.result.objective if score.result.ok else math.nan for score in scores]


def _announcement(entry: Clustering) -> str:
    sizes = ", ".join(map(str, entry.sizes))
    if len(entry.sizes) == 1:
        return "The solvers so far do not tell the instances apart, so there is one cluster."
    if entry.rebuilt:
        return f"{len(entry.anchors)} anchors sort the training instances into clusters of {sizes}."
    return f"The clusters of {sizes} instances stay: new ones agree with them at {entry.agreement:.2f}."
