"""A TSP run that costs next to nothing: tiny instances, and a seed in plain Python with room for every agent.

`create_run(folder)` makes the run, and `heurforge evolve tsp --run folder`, or `evolve(PROBLEM, ...)`, resumes it.
"""

from dataclasses import replace

import numpy as np

from heurforge.daemon import dataset
from heurforge.daemon.first_solvers import set_seed
from heurforge.problems import generation
from heurforge.problems.loading import problem_record
from heurforge.problems.registry import builtin
from heurforge.problems.routing import patterns
from heurforge.problems.routing.metrics import from_coords
from heurforge.settings import resolve
from heurforge.solvers.library import Entry
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.solver import Solver
from heurforge.store.store import open_store

MECHANISM = '''\
import time

import numpy as np

from heurforge.solvers.contract import operator


def unused():
    return 0


def offer(state):
    state.offer(np.array(state.tour), sum(state.far[a][b] for a, b in zip(state.tour, np.roll(state.tour, 1))))


@operator()
def setup(state):
    points = state.instance["coords"]
    state.far = np.linalg.norm(points[:, None] - points, axis=2).tolist()
    state.tour = state.rng.permutation(state.size).tolist()
    offer(state)


@operator(reach=(1, 30))
def improve(state, reach=2):
    """One pass of 2-opt, reversing at most `reach` nodes at a time."""
    tour, far, n = state.tour, state.far, state.size
    for i in range(1, n):
        for j in range(i + 1, min(n, i + reach)):
            a, b, c, d = tour[i - 1], tour[i], tour[j], tour[(j + 1) % n]
            if far[a][c] + far[b][d] < far[a][b] + far[c][d] - 1e-12:
                tour[i : j + 1] = tour[i : j + 1][::-1]
    offer(state)


@operator(milliseconds=(0, 1000))
def idle(state, milliseconds=0):
    time.sleep(milliseconds / 1000)
'''


def schedule(reach=2, rounds=3, idle=0):
    return {
        "start": [{"op": "idle", "knobs": {"milliseconds": idle}}],
        "loop": [{"op": "improve", "knobs": {"reach": reach}}],
        "stop": {"seconds": 2, "rounds": rounds},
    }


SEED = Solver(MECHANISM, schedule())
GOOD = Solver(MECHANISM, schedule(reach=30, rounds=6))
_FAMILIES = {
    "uniform": lambda rng, n: from_coords(patterns.uniform(rng, n)),
    "elongated": lambda rng, n: from_coords(patterns.elongated(rng, n)),
}
_SMALL = generation.distribution(_FAMILIES, generation.between(12, 20), (16, 8, 8), generation.seconds(2.0))
PROBLEM = replace(builtin("tsp"), distributions={"quick": _SMALL}, backbone=None)


def instance(index=0):
    return _SMALL.draw(np.random.default_rng(index), index)


async def create_run(folder, seed=SEED, settings_seed=0, **given):
    """`given` are settings. References start from a few 2-opt runs, so no kernel is needed."""
    settings = resolve({"groups": 2, "blocks": 4, "seed": settings_seed} | given, None)
    items, good = dataset.generate(PROBLEM, settings), LocalSolver(PROBLEM, GOOD)
    for row, drawn in items:
        row.reference = min(row.initial, *(good.solve(drawn.data, seed=k)[1] for k in range(3)))
        row.reference_kind = "best-seen"
    folder.mkdir(parents=True, exist_ok=True)
    async with open_store(folder, create=True) as store, store.transaction() as tx:
        dataset.install(tx, store, settings, items)
        store.solvers.add(tx, Entry(seed, "user"))
        set_seed(tx, store, seed.id)
        store.put(tx, "settings", settings.stored())
        store.put(tx, "problem", problem_record(PROBLEM))
    return folder
