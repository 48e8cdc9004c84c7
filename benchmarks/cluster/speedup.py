"""Two Dask workers against one, on real solvers. Needs two idle cores.

python -m benchmarks.cluster.speedup [--instances 24]

The solvers stop after a number of rounds, not of seconds, so the work is fixed: time limits would scale on any machine.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np

from heurforge.problems.base import Instance
from heurforge.problems.registry import builtin
from heurforge.problems.routing import patterns
from heurforge.problems.routing.metrics import from_coords
from heurforge.sandbox.base import Job
from heurforge.sandbox.cluster.connect import connect
from heurforge.solvers.seeds import backbone
from heurforge.solvers.solver import Solver
from tests.support.cluster import Cluster

ROUNDS = {"lk": 3000, "ils": 3000}
CITIES = 1000


def solvers():
    for name, rounds in ROUNDS.items():
        seed = backbone("tsp", name)
        yield Solver(seed.mechanism, seed.schedule | {"stop": {"seconds": 600, "rounds": rounds}})


async def measure(address, tasks):
    """Seconds for all tasks, their delivery included and compilation not; and the tour lengths."""
    problem = builtin("tsp")
    executor = await connect(address, problem, problem.dummies(), trusted=False, notify=lambda text: None)
    try:
        small = [Job(solver, Instance("small", problem.dummies()[0]), 0, 0.1) for solver in solvers()]
        while not all(worker.runs for worker in executor.workers()):
            await asyncio.gather(*(executor.run(small) for _ in executor.workers()))
        began = time.perf_counter()
        results = await asyncio.gather(*map(executor.run, tasks))
        return time.perf_counter() - began, [result.objective for pair in results for result in pair]
    finally:
        await executor.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=24)
    points = [patterns.uniform(np.random.default_rng(n), CITIES) for n in range(parser.parse_args().instances)]
    tasks = [[Job(solver, Instance("uniform", from_coords(p)), 0, 600) for solver in solvers()] for p in points]
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch)) as cluster:
        cluster.add_workers("first")
        one, lengths = asyncio.run(measure(cluster.address, tasks))
        cluster.add_workers("second")
        two, same = asyncio.run(measure(cluster.address, tasks))
    if not np.allclose(lengths, same, rtol=1e-12):  # a tour's last digit depends on the node that it starts from
        raise SystemExit("The two rounds found different tours, so they did not do the same work.")
    print(
        f"{len(lengths)} jobs on {CITIES} cities: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times."
    )


if __name__ == "__main__":
    main()
