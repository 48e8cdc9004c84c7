"""Packing policies stay valid under any knobs and variants, and the strong one is safe to prefer to best fit."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest

from heurforge.agents.proposing.offline.mechanisms import graft
from heurforge.problems.base import ReadOptions
from heurforge.problems.bpp import PROBLEM
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.seeds import backbone, variants
from heurforge.solvers.solver import Solver

RNG = np.random.default_rng(0)
AWKWARD = [
    ([1], 1),
    ([0, 0, 0], 5),
    ([5, 0, 5, 0], 5),
    (RNG.integers(0, 8, 60), 7),
    (RNG.integers(0, 10**12, 60), 10**12),
]
STREAMS = {
    "short": (RNG.integers(20, 101, 12), 150),
    "sorted": (np.sort(RNG.integers(20, 101, 300))[::-1], 150),
    "constant": ([34] * 300, 100),
    "tiny items": (RNG.integers(1, 10**7, 2000), 10**9),
    "any size": (RNG.integers(1, 10**9, 1000), 10**9),
    "heavy tail": (RNG.lognormal(4, 1.2, 600).clip(1, 1000), 1000),
    "a late change": (np.append(RNG.integers(20, 50, 700), RNG.integers(51, 80, 300)), 100),
}
GREEDY, VARIANTS = backbone("bpp", "greedy").mechanism, variants("bpp", "greedy")
MECHANISMS = {
    "strong": backbone("bpp", "strong").mechanism,
    "greedy": GREEDY,
    "all variants": functools.reduce(graft, VARIANTS.values(), GREEDY),
}


def bins_used(solver, sizes, capacity):
    return LocalSolver(PROBLEM, solver).solve({"sizes": np.array(sizes, np.int64), "capacity": capacity})[1]


def weibull(items):
    return np.ceil(45 * np.random.default_rng(1).weibull(3, items)).clip(1, 100)


@pytest.mark.parametrize("name", MECHANISMS)
def test_any_knobs_pack_awkward_streams(name):
    rng = np.random.default_rng(0)
    for sizes, capacity in AWKWARD * 3:
        setup, assign = (
            {key: knob.clamp(rng.uniform(knob.low, knob.high)) for key, knob in knobs.items()}
            for knobs in declarations(MECHANISMS[name]).operators.values()
        )
        schedule = {"setup": setup, "loop": [{"op": "assign", "knobs": assign}], "stop": {"seconds": 600}}
        assert bins_used(Solver(MECHANISMS[name], schedule), sizes, capacity) >= sum(sizes) / capacity


@pytest.mark.skipif("HEURFORGE_DATA" not in os.environ, reason="needs the public instances")
def test_greedy_is_the_published_best_fit():
    instances = PROBLEM.read(Path(os.environ["HEURFORGE_DATA"], "bpp", "weibull5k.txt"), ReadOptions())
    solver = LocalSolver(PROBLEM, backbone("bpp", "greedy"))
    assert np.mean([solver.solve(instance.data)[1] for instance in instances]) == 2067.0


def test_a_schedule_alone_can_improve_on_best_fit():
    tuned = Solver(GREEDY, {"loop": [{"op": "assign", "knobs": {"penalty": 1.0}}], "stop": {"seconds": 600}})
    assert bins_used(tuned, weibull(2000), 100) < 0.99 * bins_used(backbone("bpp", "greedy"), weibull(2000), 100)


def test_strong_wastes_next_to_nothing_on_a_long_stream():
    assert bins_used(backbone("bpp", "strong"), weibull(5000), 100) <= 1.002 * weibull(5000).sum() / 100


@pytest.mark.parametrize("name", STREAMS)
def test_strong_is_never_much_worse_than_best_fit(name):
    strong, best_fit = (bins_used(backbone("bpp", policy), *STREAMS[name]) for policy in ("strong", "greedy"))
    assert strong <= 1.005 * best_fit + 1
