"""DASH with groups found from behaviour, for problems that have no features."""

import contextlib
from collections.abc import Iterator

import numpy as np

from heurforge.agents.calibrator import INTERVAL, Calibrator
from heurforge.agents.context import Context
from heurforge.agents.dash.strategy import Dash, Method
from heurforge.agents.proposing.offline.knobs import scatter, shipped_variants
from heurforge.settings import OFFLINE
from heurforge.solvers.library import Entry
from heurforge.solvers.mechanism import InvalidSolver
from heurforge.solvers.schedule import amount
from heurforge.solvers.solver import Solver
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION

SCATTERED = 4
"""How many variations of the seed are among the first probes."""
PROBE_ROUNDS = (1, 8)
PROBE_SHARE = 0.2
"""A probe that takes more than this share of its time limit on the largest instance is not used."""


class GroupedDash(Dash):
    """Runs DASH in stretches. Between two, with no lineage in flight, probes sort the instances into groups."""

    def __init__(self, context: Context, method: Method) -> None:
        super().__init__(context, method)
        self._calibrator = Calibrator(context, ("train", "validation"), self.settings.groups)
        self._due = 0

    async def _evolve(self) -> None:
        while True:
            last, evaluations = await self._calibrator.last(), await self._evaluations()
            self._due = last.evaluations + INTERVAL if last else 0
            settled = not await self.store.lineages.unarchived()
            if settled and evaluations >= self._due and not await self.context.budget.spent():
                await self._regroup(evaluations)
                self._due = evaluations + INTERVAL
            await self._renominate()
            await super()._evolve()
            if await self._evaluations() < self._due or await self.context.budget.spent():
                return

    async def _has_room(self) -> bool:
        return await self._evaluations() < self._due and await super()._has_room()

    async def _evaluations(self) -> int:
        return sum((await self.store.candidates.counts()).values())

    async def _regroup(self, evaluations: int) -> None:
        slots = await self.store.solvers.slots()
        leaders = [await self.store.solvers.get(members[0].solver) for members in slots.values()]
        probes = [name for entry in leaders for name in await self._probes(entry)]
        if not await self.store.get("anchors"):
            for entry in self._variations(leaders[0], evaluations):
                probes += (await self._probes(entry))[-1:]
        calibration = await self._calibrator.calibrate(probes, evaluations)
        displaced = [members[0].solver for slot, members in slots.items() if slot != POPULATION and calibration.groups]
        async with self.method.lock, self.store.transaction() as tx:
            self._calibrator.adopt(tx, calibration)
            self.store.put(tx, "displaced", displaced)

    async def _renominate(self) -> None:
        """The specialists of dissolved groups compete for the new ones."""
        if displaced := await self.store.get("displaced", []):
            await self.method.nominate(displaced)
            await self.store.set("displaced", [])

    def _variations(self, entry: Entry, evaluations: int) -> Iterator[Entry]:
        rng = np.random.default_rng([self.settings.seed, evaluations, *b"probes"])
        options = shipped_variants(self.context.problem, self.settings.backbone)
        for _ in range(SCATTERED):
            with contextlib.suppress(InvalidSolver):
                yield Entry(scatter(entry.solver, options, rng).solver, OFFLINE, entry.generated)

    async def _probes(self, entry: Entry) -> list[str]:
        """The solver, cut off after a few rounds. The clock must never cut it, or its result would not repeat."""
        solver, evaluator, names = entry.solver, self.context.evaluator, []
        if self.context.problem.online:
            async with self.store.transaction() as tx:
                self.store.solvers.add(tx, entry)
            return [solver.id]
        largest = max((row for row in evaluator.rows.values() if row.split == "train"), key=lambda row: row.size)
        seconds = solver.schedule["stop"]["seconds"]
        for rounds in PROBE_ROUNDS:
            probe = Solver(solver.mechanism, solver.schedule | {"stop": {"seconds": seconds, "rounds": rounds}})
            async with self.store.transaction() as tx:
                self.store.solvers.add(tx, Entry(probe, OFFLINE, entry.generated))
            (score,) = await evaluator.scores(probe, [Case(largest.id, 0)])
            if score.seconds > PROBE_SHARE * min(largest.horizon, amount(seconds, largest.size)):
                break
            names.append(probe.id)
        return names
