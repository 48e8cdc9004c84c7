"""A run's figures, as the dashboard draws them. None costs more in a long run than a scan of its candidates."""

import math
import re
from dataclasses import asdict
from statistics import fmean
from typing import Any

import numpy as np

from heurforge.agents.registry import strategy_named
from heurforge.daemon.status import spend_by_model
from heurforge.evaluation import trajectory
from heurforge.evaluation.scores import Score, means
from heurforge.store.browsing import Browsing
from heurforge.store.candidates import Candidate
from heurforge.store.instances import InstanceRow
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store
from heurforge.web.chat.explanations import candidate_numbered, diff_of, halves
from heurforge.web.chat.previews import agents_of, settings_of
from heurforge.web.chat.problem import sign_of
from heurforge.web.dashboard.groups import groups

SOLVER_ID = re.compile(r"\b[0-9a-f]{12}\b")
CHAMPIONS = 30
ANCESTORS = 40
CURVE_POINTS = 80
RUNS = 120
"""How many of a solver's latest runs a figure rests on."""


class Figures:
    def __init__(self, store: Store) -> None:
        self._store, self._browsing = store, Browsing(store.database)

    async def overview(self) -> dict[str, Any]:
        store, settings, rows = self._store, await settings_of(self._store), await self._store.instances.rows()
        return {
            "name": store.folder.resolve().name,
            "agents": {agent: ", ".join(settings.models_of(agent)) for agent in await agents_of(store)},
            "spend": await spend_by_model(store),
            "references": sorted({row.reference_kind for row in rows.values() if row.split == "train"} - {"unstarted"}),
            "split": "train",
            "champions": await self._champions(rows),
        }

    async def groups(self) -> dict[str, Any]:
        rows = await self._store.instances.rows()
        figures = await groups(self._store, rows, lambda solver, split: self._scores(solver, split, rows))
        return figures | {
            "population_title": strategy_named((await settings_of(self._store)).strategy).population_title
        }

    async def candidate(self, id_: int) -> dict[str, Any]:
        store, candidate = self._store, await candidate_numbered(self._store, id_)
        newest = candidate.solver or candidate.parent
        fields = asdict(candidate)
        outcome = fields.pop("outcome")
        return {
            **fields,
            **outcome,
            "cases": len(candidate.outcome.cases),
            "origin": (await store.solvers.get(candidate.solver)).origin if candidate.solver else None,
            "guidance": [item for item in await store.steering.guidance() if item["id"] in candidate.guidance],
            "ancestry": await self._browsing.ancestry(newest, ANCESTORS) if newest else [],
            "diff": await diff_of(store, candidate),
            "source": await halves(store, candidate.solver) if candidate.solver else {},
            "prompts": [asdict(prompt) for prompt in await store.prompts.of(id_)],
            "curves": await self._curves(candidate),
        }

    async def _champions(self, rows: dict[int, InstanceRow]) -> list[dict[str, Any]]:
        """The seed and the solvers that became the best, scored on the instances that all of them ran."""
        if not (population := (await self._store.solvers.slots()).get(POPULATION)):
            return []
        events = await self._browsing.events(["best"], CHAMPIONS)
        named = [(event["time"], found[0]) for event in events if (found := SOLVER_ID.search(event["text"]))]
        leaders = [(0.0, await self._store.get("seed")), *named]
        if leaders[-1][1] != population[0].solver:
            leaders.append((math.inf, population[0].solver))
        scores = [await self._scores(solver, "train", rows) for _, solver in leaders]
        common = set(rows)
        for some in filter(None, scores):
            common &= {score.row.id for score in some}
        since = await self._browsing.decided_by([time for time, _ in leaders])
        champions = []
        for (_, solver), start, some in zip(leaders, since, scores, strict=True):
            if by_instance := {score.row.id: score for score in some if score.row.id in common}:
                figures = means(list(by_instance.values()))
                champions.append({"solver": solver, "since": start, "instances": len(common)} | figures)
        return champions

    async def _curves(self, candidate: Candidate) -> dict[str, Any] | None:
        """The mean gap over time of a candidate and of the solver that it ran beside, where both completed."""
        against = candidate.outcome.summary.get("against", candidate.parent)
        if not (against and candidate.solver):
            return None
        rows, sign, pairs = await self._store.instances.rows(), await sign_of(self._store), []
        for case in candidate.outcome.cases[:RUNS]:
            parents, children = [await self._store.runs.find(name, case) for name in (against, candidate.solver)]
            both = [(a, b) for a in parents for b in children if a.machine == b.machine and a.ok and b.ok]
            if both:
                pairs.append([Score(result, rows[case.instance], sign) for result in both[0]])
        if not pairs:
            return None
        longest = max(score.seconds for pair in pairs for score in pair)
        end = max(10 * trajectory.EARLIEST, longest)
        times = np.geomspace(trajectory.EARLIEST, 1.2 * end, CURVE_POINTS)
        sides = {
            name: {"gaps": np.mean([_gaps_at(s, times) for s in side], axis=0).tolist()}
            | {"seconds": fmean(s.seconds for s in side)}
            for name, side in zip(("parent", "child"), zip(*pairs, strict=True), strict=True)
        }
        return {"runs": len(pairs), "times": times.tolist(), **sides}

    async def _scores(self, solver: str, split: str, rows: dict[int, InstanceRow]) -> list[Score]:
        runs, sign = await self._store.runs.recent(solver, split, RUNS), await sign_of(self._store)
        return [Score(result, rows[case.instance], sign) for case, result in runs]


def _gaps_at(score: Score, times: np.ndarray) -> np.ndarray:
    seconds, gaps = np.array(score.curve).T
    return np.asarray(gaps[np.searchsorted(seconds, times, side="right") - 1])
