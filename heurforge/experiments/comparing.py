"""Runs two of a run's solvers side by side on its test instances. It writes nothing, so a daemon may be at work."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from heurforge.daemon.setup import reference_solver
from heurforge.errors import InputError
from heurforge.evaluation.comparison import compare, convergence
from heurforge.evaluation.evaluator import REFERENCE_SEED, lowers_reference, together
from heurforge.evaluation.load import CleanRuns
from heurforge.evaluation.scores import Pair, Score
from heurforge.library.retriever import Retriever, named
from heurforge.sandbox.base import Job, Notify
from heurforge.sandbox.executors import open_executor
from heurforge.settings import Settings
from heurforge.store.instances import InstanceRow
from heurforge.store.store import open_store

LEAST_RUNS = 24
"""Fewer test instances than this are each run under several seeds."""


async def compare_solvers(
    folder: Path, names: Sequence[str], *, seed: int, notify: Notify, sandbox: str, workers: int | None
) -> dict[str, Any]:
    """B against A. Two solvers share each random seed; one solver given twice gets two, and so shows the noise."""
    if not 0 <= seed < 2**62:
        raise InputError(f"--seed must be from 0 to 2**62, not {seed}.")
    async with open_store(folder) as store:
        retriever = await Retriever.of_store(store)
        problem, settings = retriever.problem, Settings.from_stored(await store.get("settings"))
        a, b = [await named(store, problem, name) for name in names]
        first = await store.solver("seed")
        reference = reference_solver(problem, first.solver)
        rows = [row for row in (await store.instances.rows()).values() if row.split == "test"]
        if not rows:
            raise InputError(f"The run in {folder} has no test instances to compare on.")
        instances = {row.id: await store.instances.load(row.id) for row in rows}
    trusted = not any(entry.generated for entry in (a, b, first))
    async with open_executor(
        problem, retriever.dummies, trusted=trusted, notify=notify, sandbox=sandbox, workers=workers
    ) as executor:

        async def announce(kind: str, text: str) -> None:
            notify(text)

        clean = CleanRuns(functools.partial(executor.run, same_core=True), announce)

        async def run(row: InstanceRow, repeat: int) -> Pair:
            instance = instances[row.id]
            seeds = np.random.default_rng([seed, row.id, repeat]).integers(2**31, size=2).tolist()
            seed_of_b = seeds[1] if a.solver.id == b.solver.id else seeds[0]
            jobs = [Job(a.solver, instance, seeds[0], row.horizon), Job(b.solver, instance, seed_of_b, row.horizon)]
            if reference and row.reference_kind == "unstarted" and not repeat:
                jobs.append(
                    Job(reference, instance, REFERENCE_SEED, row.horizon * settings.reference_effort, exhaust=True)
                )
            step = -1 if (row.id + repeat) % 2 else 1  # each goes first half of the time
            results = (await clean.run(jobs[::step]))[::step]
            for result in results:
                lowers_reference(row, result, problem.sign)
            return Score(results[0], row, problem.sign), Score(results[1], row, problem.sign)

        repeats = math.ceil(LEAST_RUNS / len(rows))
        pairs = await together(run(row, repeat) for row in rows for repeat in range(repeats))
    for row in rows:
        if row.reference_kind == "unstarted":
            row.reference_kind = "best-seen"
    report = compare(pairs, settings.goal)
    report |= {"solvers": {"a": a.solver.id, "b": b.solver.id}, "convergence": convergence(pairs)}
    for group, summary in report["groups"].items():
        summary["convergence"] = convergence([pair for pair in pairs if pair[0].row.grp == int(group)])
    return report
