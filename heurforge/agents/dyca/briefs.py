"""What each of DyCA's agents is told. All of it comes from the store."""

from collections import Counter
from typing import Any

import numpy as np

from heurforge.agents.dyca.archive import Archive
from heurforge.agents.dyca.ledger import Ledger, Step
from heurforge.agents.dyca.planner import Planner, contrast
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.problems.base import Array
from heurforge.solvers.seeds import CONSTRUCTIVE
from heurforge.store.solvers import POPULATION


async def next_brief(briefing: Briefing, agent: str) -> Brief:
    """A brief as the agent would get it now."""
    archive, ledger = await Archive.load(briefing), await Ledger.load(briefing.store)
    seed = (await briefing.store.solver("seed")).solver.id
    return await brief_for(briefing, archive, ledger, Planner(archive, ledger, briefing.settings, seed).preview(agent))


async def brief_for(briefing: Briefing, archive: Archive, ledger: Ledger, step: Step, half: str = "mechanism") -> Brief:
    """With `half` as `text`, the summariser is asked for guidelines rather than a solver."""
    groups, focus = archive.groups(), None if step.pool == POPULATION else step.pool
    clusters = np.unique(groups).tolist()

    async def shown(name: str) -> dict[str, Any]:
        solver = (await briefing.store.solvers.get(name)).solver
        gaps = _by_cluster(archive.gaps([name])[0], groups) if name in archive.names else []
        return {"mechanism": solver.mechanism, "schedule": solver.schedule, "gaps": gaps}

    parents = [await shown(name) for name in step.parents]
    best, rest = contrast(archive, step.pool) if half == "text" else ([], [])
    extra = {
        "constructive": briefing.settings.backbone == CONSTRUCTIVE,
        "method": archive.method,
        "focus": focus,
        "clusters": [_cluster(archive, cluster) for cluster in clusters] if archive.names else [],
        "first": parents[0],
        "second": parents[1] if len(parents) > 1 else None,
        "wins": _wins(archive, step.parents),
        "best": [await shown(name) for name in best],
        "rest": [await shown(name) for name in rest],
        "guidelines": ledger.guidelines[step.pool].text if step.pool in ledger.guidelines else "",
    }
    return Brief(step.agent, half, await briefing.store.solvers.get(step.parents[0]), step.number, extra)


def _by_cluster(gaps: Array, groups: Array) -> list[dict[str, float]]:
    parts = {cluster: gaps[groups == cluster] for cluster in np.unique(groups).tolist()}
    return [{"cluster": k, "mean": float(part.mean()), "worst": float(part.max())} for k, part in parts.items()]


def _cluster(archive: Archive, cluster: int) -> dict[str, Any]:
    """Family names are left out: they are the generator's, and a user's instances have none."""
    columns = archive.columns(cluster)
    rows = [archive.rows[column] for column in columns]
    names = Counter(name for row in rows for name in row.profile)
    return {
        "number": cluster,
        "instances": len(rows),
        "sizes": (min(row.size for row in rows), max(row.size for row in rows)),
        "best": float(archive.gaps()[:, columns].mean(axis=1).min()),
        "features": {name: sum(row.profile.get(name, 0.0) for row in rows) / count for name, count in names.items()},
    }


def _wins(archive: Archive, parents: list[str]) -> list[int]:
    """On how many instances each of two parents beats the other."""
    if len(parents) < 2 or not set(parents) <= set(archive.names):
        return []
    first, second = archive.gaps(parents)
    return [int((first < second).sum()), int((second < first).sum())]
