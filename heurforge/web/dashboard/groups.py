"""The map of a run's groups, and how the library's solvers do on each."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np

from heurforge.evaluation.scores import Score
from heurforge.store.browsing import Browsing
from heurforge.store.instances import InstanceRow
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store

CALIBRATIONS = 30
Scores = Callable[[str, str], Awaitable[list[Score]]]
"""A solver's scores on a split."""


async def groups(store: Store, rows: dict[int, InstanceRow], scores: Scores) -> dict[str, Any]:
    train, slots = [row for row in rows.values() if row.split == "train"], await store.solvers.slots()
    population = [member.solver for member in slots.pop(POPULATION, [])]
    seed, served = await store.get("seed"), {group: members[0].solver for group, members in slots.items()}
    names = {seed, *population, *served.values()} - {None}
    ran = {name: await scores(name, "validation") + await scores(name, "train") for name in names}
    described = []
    for group in sorted({row.grp for row in train}):
        members, solver = [row for row in train if row.grp == group], served.get(group, next(iter(population), None))
        gaps = [{s.row.id: s.gap for s in ran.get(name, []) if s.row.grp == group} for name in (seed, solver)]
        common = sorted(gaps[0].keys() & gaps[1].keys())
        described.append(
            {
                "group": group,
                "instances": len(members),
                "sizes": [min(row.size for row in members), max(row.size for row in members)],
                "families": [name for name, _ in Counter(row.family for row in members).most_common(3) if name],
                "solver": solver,
                "specialist": solver not in (None, *population[:1]),
                "gaps": {"seed": [gaps[0][id_] for id_ in common], "served": [gaps[1][id_] for id_ in common]},
            }
        )
    browsing = Browsing(store.database)
    return {
        "groups": described,
        "map": _map(train, [row.profile for row in train]) or await _behaviour_map(store, train, scores),
        "population": population,
        "clusters": (await store.get("clusters", []))[-CALIBRATIONS:],
        "solvers": {name: (await browsing.ancestry(name, 1))[0] for name in names},
    }


async def _behaviour_map(store: Store, rows: list[InstanceRow], scores: Scores) -> dict[str, Any] | None:
    """Without profiles, an instance is described by the gaps that the anchor solvers leave on it."""
    anchors = await store.get("anchors", [])
    gaps = {f"the gap of {name[:8]}": {s.row.id: s.gap for s in await scores(name, "train")} for name in anchors}
    rows = [row for row in rows if all(row.id in known for known in gaps.values())]
    return _map(rows, [{name: known[row.id] for name, known in gaps.items()} for row in rows])


def _map(rows: list[InstanceRow], profiles: list[dict[str, float]]) -> dict[str, Any] | None:
    """The instances on the first two principal components of their standardised profiles."""
    features = [name for name in profiles[0] if all(name in profile for profile in profiles)] if rows else []
    values = np.array([[profile[name] for name in features] for profile in profiles])
    if not features or not (varied := np.ptp(values, axis=0) > 1e-12).any():
        return None
    values, features = values[:, varied], [name for name, kept in zip(features, varied, strict=True) if kept]
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    _, strengths, axes = np.linalg.svd(standard, full_matrices=False)
    points = np.pad(standard @ axes[:2].T, ((0, 0), (0, 1)))[:, :2]
    return {
        "axes": [
            {"feature": features[int(np.abs(axis).argmax())], "share": float(strength**2 / (strengths**2).sum())}
            for strength, axis in zip(strengths, axes[:2], strict=False)
        ],
        "points": [
            {"name": row.name, "group": row.grp, "x": x, "y": y}
            for row, (x, y) in zip(rows, points.round(3).tolist(), strict=True)
        ],
    }
