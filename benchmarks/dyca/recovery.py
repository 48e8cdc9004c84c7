"""Whether one calibration finds the three families of bin packing streams, from random heuristics' results alone."""

from dataclasses import replace

import numpy as np

from benchmarks.dyca.harness import instances, open_run
from heurforge.agents.calibrator import INTERVAL, Calibrator
from heurforge.agents.proposing.offline.knobs import scatter, shipped_variants
from heurforge.evaluation.behaviour import agreement
from heurforge.problems.base import Instance
from heurforge.problems.bpp import PROBLEM
from heurforge.solvers.library import Entry

SIZES = (200, 500, 1000, 5000)
"""Those of the distribution `dyca`, in its order."""


async def recovered(sizes: tuple[int, ...], seed: int, count: int = 36, heuristics: int = INTERVAL) -> float:
    """The adjusted Rand index between the clusters and the families."""
    source = PROBLEM.distributions["dyca"]

    def draw(rng: np.random.Generator, index: int) -> Instance:
        return source.draw(rng, 3 * SIZES.index(sizes[index // 3 % len(sizes)]) + index % 3)

    problem, rng = replace(PROBLEM, profile=None), np.random.default_rng(seed)
    items = instances(problem, replace(source, draw=draw, train=count, validation=0, test=0), seed)
    async with open_run(problem, items, seed=seed) as context:
        store, options = context.store, shipped_variants(problem, "greedy")
        first = (await store.solver("seed")).solver
        solvers = [scatter(first, options, rng).solver for _ in range(heuristics)]
        async with store.transaction() as tx:
            for solver in solvers:
                store.solvers.add(tx, Entry(solver, "offline"))
        groups = (await Calibrator(context).calibrate([solver.id for solver in solvers], 0)).groups
        families = [context.evaluator.rows[id_].family for id_ in groups]
    return agreement(np.unique(families, return_inverse=True)[1].tolist(), list(groups.values()))


async def table(seeds: list[int], heuristics: int) -> list[str]:
    lines = []
    for sizes in ((200,), (1000,), (5000,), (200, 500, 1000)):
        indices = [f"{await recovered(sizes, seed, heuristics=heuristics):.2f}" for seed in seeds]
        lines.append(f"| {', '.join(map(str, sizes))} | {', '.join(indices)} |")
    return lines
