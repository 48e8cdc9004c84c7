"""DASH's loop. Each lineage is a task, and several run at once, so that waiting for a model overlaps evaluation."""

import asyncio
import contextlib
from dataclasses import replace

import numpy as np

from heurforge.agents.context import Context
from heurforge.agents.dash.archivist import Archivist
from heurforge.agents.dash.layers import Work
from heurforge.agents.dash.paper_archivist import PaperArchivist
from heurforge.agents.dash.recipe import Recipe
from heurforge.errors import InputError
from heurforge.evaluation.grouping import by_group, stratified_batch
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import Lineage, Outcome

MAX_BARREN = 10
"""After this many lineages in a row without a proposal, offline mode has nothing left to try."""


class Dash:
    def __init__(self, context: Context, recipe: Recipe) -> None:
        self.context, self.store, self.settings = context, context.store, context.settings
        self.recipe = recipe
        self.layers = [kind(context) for kind in recipe.layers_of(self.settings)]
        if not self.layers:
            raise InputError("--without leaves no agent to propose anything.")
        self.archivist = (PaperArchivist if self.settings.acceptance == "paper" else Archivist)(context)
        self._open = self._barren = 0
        self._filed = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            unfinished = await self.store.lineages.unarchived()
            while True:
                self._filed.clear()
                if unfinished or await self._has_room():
                    lineage = unfinished.pop(0) if unfinished else await self._new_lineage()
                    self._open += 1
                    tasks.create_task(self._develop(lineage))
                elif self._open:
                    with contextlib.suppress(TimeoutError):  # workers may join a cluster meanwhile
                        await asyncio.wait_for(self._filed.wait(), 1)
                else:
                    break

    async def consider(self, solver: Solver) -> Outcome:
        return await self.archivist.admit(solver)

    async def _has_room(self) -> bool:
        return (
            self._open < self.context.in_flight()
            and self._barren < MAX_BARREN
            and not await self.context.budget.spent()
        )

    async def _new_lineage(self) -> Lineage:
        number = await self.store.lineages.next_id()
        rng = np.random.default_rng([self.settings.seed, number])
        parent = await self.recipe.draw_parent(self.store, rng)
        groups = by_group(self.context.evaluator.rows.values(), "train")
        lineage = Lineage(number, parent, stratified_batch(groups, self.settings.blocks, rng), None)
        await self.store.lineages.create(lineage)
        return lineage

    async def _develop(self, lineage: Lineage) -> None:
        """Takes a lineage past each agent in turn, and then to the archivist."""
        if lineage.final is None:
            work = Work(lineage, await self.store.solver(lineage.parent))
            for layer in self.layers:
                if await layer.step(work):
                    self._barren = -1
            await self.store.lineages.finish(lineage.id, work.current.solver.id)
            lineage = replace(lineage, final=work.current.solver.id)
        await self.archivist.file(lineage)
        await self.store.lineages.archive(lineage.id)
        self._open -= 1
        self._barren += 1
        self._filed.set()
