"""DyCA's loop: plan a step, develop its candidate, offer it to every pool, and now and then find the clusters anew."""

import asyncio
import contextlib

from heurforge.agents.calibrator import INTERVAL, Calibrator
from heurforge.agents.context import Context
from heurforge.agents.dyca.archive import Archive
from heurforge.agents.dyca.ledger import Ledger, Step
from heurforge.agents.dyca.operators import Operators
from heurforge.agents.dyca.planner import Planner, initial_steps
from heurforge.agents.dyca.pool_keeper import PoolKeeper
from heurforge.errors import InputError
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import Outcome

MAX_EMPTY_STEPS = 20
"""After this many steps in a row without a proposal, offline mode has nothing left to try."""
RETRY = 5
"""Solvers between two calibrations while there is only one cluster."""


class Dyca:
    _archive: Archive
    _ledger: Ledger
    _keeper: PoolKeeper

    def __init__(self, context: Context) -> None:
        self._context, self._store, self._settings = context, context.store, context.settings
        if self._settings.pools == "features" and (self._settings.grouping != "profile" or not context.problem.profile):
            raise InputError(
                "--pools features needs a problem with a profile, and --grouping profile. Use a new --run."
            )
        self._calibrator = Calibrator(context)
        self._ready, self._ended, self._empty_steps = asyncio.Event(), asyncio.Event(), 0

    async def run(self) -> None:
        await self._restore()
        ledger, seed = self._ledger, await self._store.get("seed")
        operators = Operators(self._context, self._archive, ledger, self._keeper.test)
        async with asyncio.TaskGroup() as tasks:
            for step in ledger.open:
                tasks.create_task(self._take(step, operators))
            while True:
                self._ended.clear()
                idle = not ledger.open
                await self._calibrate_if_due()
                if await self._has_room():
                    step = Planner(self._archive, ledger, self._settings, seed).plan()
                    ledger.begin(step)
                    async with self._store.transaction() as tx:
                        ledger.save(tx, self._store)
                    tasks.create_task(self._take(step, operators))
                elif idle:
                    break
                else:
                    with contextlib.suppress(TimeoutError):  # workers may join a cluster meanwhile
                        async with asyncio.timeout(1):
                            await self._ended.wait()

    async def consider(self, solver: Solver) -> Outcome:
        await self._ready.wait()
        return await self._keeper.test(solver)

    async def _restore(self) -> None:
        self._archive, self._ledger = await Archive.load(self._context.briefing), await Ledger.load(self._store)
        self._keeper = PoolKeeper(self._context, self._archive)
        slots = await self._store.solvers.slots()
        await self._keeper.restore([member.solver for members in slots.values() for member in members])
        async with self._store.transaction() as tx:
            self._keeper.save(tx)
        self._ready.set()

    async def _take(self, step: Step, operators: Operators) -> None:
        candidate = await operators.apply(step)
        self._empty_steps = 0 if candidate else self._empty_steps + 1
        self._ledger.end(step, candidate.outcome.summary.get("leads", []) if candidate else [])
        async with self._store.transaction() as tx:
            self._ledger.save(tx, self._store)
            if candidate:
                self._store.candidates.archive(tx, candidate.id)
        self._ended.set()

    def _initialising(self) -> bool:
        ledger = self._ledger
        return ledger.issued < initial_steps(self._settings) or any(s.agent == "initialiser" for s in ledger.open)

    async def _has_room(self) -> bool:
        """The first pool must be complete, and clustered, before any other step is planned."""
        ledger = self._ledger
        awaiting = self._initialising() or (self._settings.pools == "dyca" and not ledger.calibrated)
        return (
            not (awaiting and ledger.issued >= initial_steps(self._settings))
            and len(ledger.open) < self._context.in_flight()
            and self._empty_steps < MAX_EMPTY_STEPS
            and not await self._context.budget.spent()
        )

    async def _calibrate_if_due(self) -> None:
        archive, ledger = self._archive, self._ledger
        if self._settings.pools != "dyca" or self._initialising():
            return
        names, last = archive.names, await self._calibrator.last()
        if last and len(names) - ledger.calibrated < (INTERVAL if len(last.sizes) > 1 else RETRY):
            return
        evaluations = sum((await self._store.candidates.counts()).values())
        calibration = await self._calibrator.calibrate(names[ledger.calibrated if last else 0 :], evaluations)
        async with self._keeper.lock, self._store.transaction() as tx:
            self._calibrator.adopt(tx, calibration)
            archive.clustered, ledger.calibrated, ledger.stable = True, len(names), not calibration.groups
            if calibration.groups:
                ledger.forget_clusters()
            self._keeper.save(tx)
            ledger.save(tx, self._store)
