"""What becomes of a run when its user has edited the problem's file or the seed."""

import asyncio
import math

from heurforge.daemon.dataset import describe
from heurforge.daemon.first_solvers import set_seed
from heurforge.errors import InputError
from heurforge.problems.base import Problem
from heurforge.problems.loading import problem_record
from heurforge.solvers.given import given_seed
from heurforge.solvers.library import Entry
from heurforge.solvers.solver import Solver
from heurforge.store.store import Store
from heurforge.store.transaction import Transaction


async def starts_afresh(store: Store, problem: Problem, instances: str | None) -> bool:
    """A run with no candidate has nothing to lose, provided that its instances can be had again."""
    if await store.candidates.counts() or (await store.get("files") and not instances):
        return False
    return await store.get("problem") != problem_record(problem) or await _new_seed(store, problem) is not None


async def revise(tx: Transaction, store: Store, problem: Problem) -> None:
    """An edit is taken over if the stored results keep their meaning, as far as the initial solutions can show."""
    if (record := await store.get("problem")) != problem_record(problem):
        change = "MAXIMISE" if record["maximise"] != problem.maximise else await _change(store, problem)
        if change:
            raise InputError(
                f"{problem.name}.py has changed {change}, so the results in {store.folder} would not compare with new "
                "ones. Undo that edit, or start a new --run."
            )
        note = f"{problem.name}.py has changed. The run uses the new text, and keeps its instances and results."
        store.put(tx, "problem", problem_record(problem))
        store.events.record(tx, "warning", note)
    if seed := await _new_seed(store, problem):
        if await store.get("seed") is None or not await store.candidates.counts():
            store.solvers.add(tx, Entry(seed, "user"))
            set_seed(tx, store, seed.id)
        else:
            note = "The seed has changed, but the run goes on from the solvers that it has. A new --run would use it."
            store.events.record(tx, "warning", note)


async def _new_seed(store: Store, problem: Problem) -> Solver | None:
    """The problem's own seed, unless the run started from just that, or from a backbone."""
    seed = given_seed(problem)
    if seed is None or seed.id == await store.get("seed") or (await store.get("settings"))["backbone"]:
        return None
    return seed


async def _change(store: Store, problem: Problem) -> str | None:
    for row in (await store.instances.rows()).values():
        instance = await store.instances.load(row.id)
        now = await asyncio.to_thread(describe, problem, instance, row.id, row.split, row.horizon)
        if not math.isclose(now.initial, row.initial):
            return f"the objective of the initial solution of {row.name}, from {row.initial:g} to {now.initial:g}"
        if (now.size, now.profile) != (row.size, row.profile):
            return f"the size or the profile of {row.name}"
        bounds = [each.reference if each.reference_kind == "bound" else None for each in (now, row)]
        if bounds[0] != bounds[1] and row.reference_kind != "best-known":
            return f"the bound of {row.name}"
    return None
