"""python -m benchmarks.flowshop RUN: a run of examples/flowshop.py beside its seed and NEH, on its test instances."""

import argparse
import asyncio
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.neh import neh
from heurforge.cli.common import warn
from heurforge.library.retriever import Retriever
from heurforge.library.solving import open_service
from heurforge.store.store import open_store


async def measure(run: Path) -> None:
    async with open_store(run) as store:
        library, seed = await Retriever.of_store(store), await store.solver("seed")
        rows = [row for row in (await store.instances.rows()).values() if row.split == "test"]
        instances = [await store.instances.load(row.id) for row in rows]
    baseline = np.array([library.problem.check(i.data, neh(i.data["times"])) for i in instances])
    for name, retriever in (("seed", replace(library, fixed=seed)), ("result", library)):
        async with open_service(retriever, notify=warn, workers=1) as service:
            results = [solved.result async for solved in service.solve_all(instances)]
        excess = np.array([result.objective for result in results]) / baseline - 1
        print(
            f"{name}: makespan {excess.mean():+.2%} against NEH's; shorter on {(excess < 0).sum()} and longer on "
            f"{(excess > 0).sum()} of {len(excess)}; {np.mean([result.seconds for result in results]):.3f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.flowshop", description=__doc__)
    parser.add_argument("run", type=Path)
    asyncio.run(measure(parser.parse_args().run))
