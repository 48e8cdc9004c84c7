"""Which solver a run ends with, when it starts from one stored solver and is handed some others.

Each trial is a new run on newly generated instances, with real solver runs and no model. The tuner and specialists
are off, so that the result is one of the given solvers. The trials share a sandbox, so that each compiles only once.
"""

import argparse
import asyncio
import contextlib
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

from heurforge.cli.common import warn
from heurforge.daemon.evolve import evolve
from heurforge.daemon.setup import new_settings, prepare
from heurforge.library.retriever import Retriever
from heurforge.problems.base import Problem, Seed
from heurforge.sandbox.base import Executor
from heurforge.sandbox.executors import open_executor
from heurforge.solvers.library import Entry
from heurforge.store.store import open_store


async def trial(problem: Problem, handed: list[Entry], executor: Executor, seed: int) -> tuple[str, int]:
    """The result, and how many solver runs it took."""

    @contextlib.asynccontextmanager
    async def shared(*arguments: Any, **options: Any) -> AsyncIterator[Executor]:
        yield executor

    given = {"evaluations": 0, "seed": seed, "without": ["plr", "tuner"]}
    with tempfile.TemporaryDirectory() as name, mock.patch("heurforge.daemon.wiring.open_executor", shared):
        async with open_store(Path(name), create=True) as store:
            await prepare(store, problem, new_settings(problem, given))
            for entry in handed:
                async with store.transaction() as tx:
                    store.solvers.add(tx, entry)
                    store.candidates.submit(tx, entry.solver.id, await store.get("seed"), "")
        state = await evolve(problem, Path(name), given, lambda event: None)
        async with open_store(Path(name)) as store:
            for candidate in await store.candidates.after(0):
                warn(f"  {candidate.solver}: {candidate.outcome.reason}")
            return state["best"], await store.runs.last_id()


async def main(run: Path, names: list[str], trials: int, seed: int, workers: int) -> None:
    async with open_store(run) as store:
        retriever = await Retriever.of_store(store)
        first, *handed = [await store.solver(name) for name in names]
    one_test = replace(retriever.problem.distributions["quick"], test=1)  # the closing test decides nothing
    start = Seed("seed.py", first.solver.mechanism, first.solver.schedule)
    problem = replace(retriever.problem, seed=start, distributions={"quick": one_test})
    results = Counter[str]()
    async with open_executor(problem, retriever.dummies, trusted=False, notify=warn, workers=workers) as executor:
        for number in range(seed, seed + trials):
            best, runs = await trial(problem, handed, executor, number)
            results[best] += 1
            print(f"seed {number}: {best}, after {runs} solver runs", flush=True)
    print(", ".join(f"{name} in {count} of {trials}" for name, count in results.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.handed_in", description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("names", nargs="+", metavar="SOLVER", help="the one to start from, then those to hand in")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1)
    asyncio.run(main(**vars(parser.parse_args())))
