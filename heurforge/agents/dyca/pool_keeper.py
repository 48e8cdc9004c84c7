"""Runs a candidate on every training instance, and offers it to every pool."""

import asyncio

from heurforge.agents.context import Context
from heurforge.agents.dyca.archive import Archive
from heurforge.evaluation.comparison import worst_tenth
from heurforge.evaluation.race import failed
from heurforge.evaluation.scores import Score, means
from heurforge.solvers.cache import SHARED
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.result import Status
from heurforge.solvers.seeds import CONSTRUCTIVE
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Outcome
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION, Member
from heurforge.store.transaction import Transaction

BLOCK = 3
"""Runs for each worker between two looks for a failure."""


class PoolKeeper:
    def __init__(self, context: Context, archive: Archive) -> None:
        self._context, self._store, self._archive = context, context.store, archive
        self._cases = [Case(row.id, 0) for row in archive.rows]
        self.lock = asyncio.Lock()
        """Held while the pools or the clusters change."""

    async def test(self, solver: Solver) -> Outcome:
        """One failed run fails the candidate, so none can earn a place by giving up where it is hard."""
        if self._context.settings.backbone == CONSTRUCTIVE and declarations(solver.mechanism).kernels - {SHARED}:
            return Outcome(Status.SYNTAX, f"A constructive heuristic may import only the kernels named {SHARED}.")
        scores: list[Score] = []
        block = BLOCK * max(1, len(self._context.evaluator.executor.workers()))
        for start in range(0, len(self._cases), block):
            scores += await self._context.evaluator.scores(solver, self._cases[start : start + block])
            for score in scores[start:]:
                if not score.result.ok:
                    return failed(score, self._cases[: len(scores)])
        async with self.lock:
            self._add(solver, scores)
            slots, outcome = await self._store.solvers.slots(), self._outcome(solver.id, scores)
            async with self._store.transaction() as tx:
                self.save(tx)
                for pool in outcome.summary["leads"]:
                    if _best(slots, pool) != solver.id:
                        self._announce(tx, pool, solver.id)
        return outcome

    async def restore(self, names: list[str]) -> None:
        """Completes the results of solvers that have a place already: the seed's, or all on added instances."""
        seed = await self._store.get("seed")
        for name in [name for name in dict.fromkeys([seed, *names]) if name not in self._archive.names]:
            solver = (await self._store.solvers.get(name)).solver
            scores = await self._context.evaluator.scores(solver, self._cases)
            if name == seed or all(score.result.ok for score in scores):
                self._add(solver, scores)

    def save(self, tx: Transaction) -> None:
        """Makes the library show the pools."""
        self._store.solvers.clear_groups(tx)
        for slot, names in self._archive.pools().items():
            self._store.solvers.place(tx, slot, [Member(name) for name in names])
        self._store.put(tx, "portfolio", self._archive.portfolio())

    def _add(self, solver: Solver, scores: list[Score]) -> None:
        self._archive.add(solver.id, {s.row.id: s.result.objective if s.result.ok else None for s in scores})

    def _outcome(self, name: str, scores: list[Score]) -> Outcome:
        ranks = {pool: names.index(name) + 1 for pool, names in self._archive.pools().items() if name in names}
        figures = means(scores) | {"worst_tenth": worst_tenth([score.gap for score in scores])}
        places = ", ".join(f"{rank} in {_title(pool)}" for pool, rank in ranks.items())
        reason = f"it ranks {places}" if ranks else "it earns a place in no pool"
        reason += f" (gap {figures['gap']:.3%}, worst tenth {figures['worst_tenth']:.3%})"
        summary = {"child": figures, "leads": [pool for pool, rank in ranks.items() if rank == 1]}
        return Outcome(ACCEPTED if ranks else REJECTED, reason, self._cases, summary)

    def _announce(self, tx: Transaction, pool: int, name: str) -> None:
        gap = self._archive.gaps([name])[0, self._archive.columns(pool)].mean()
        if pool == POPULATION:
            self._store.events.record(tx, "best", f"New best solver {name}: mean gap {gap:.3%}")
        else:
            self._store.events.record(tx, "specialist", f"Cluster {pool} now has {name}: mean gap {gap:.3%}")


def _best(slots: dict[int, list[Member]], pool: int) -> str | None:
    return slots[pool][0].solver if pool in slots else None


def _title(pool: int) -> str:
    return "the shared pool" if pool == POPULATION else f"cluster {pool}"
