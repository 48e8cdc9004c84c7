"""Evolution draws knobs at random and grafts variants, so every such solver must return tours, and good ones."""

import functools
import itertools

import numpy as np
import pytest
from numba.core import event

from heurforge.agents.proposing.offline.mechanisms import graft
from heurforge.problems.routing import metrics
from heurforge.problems.tsp import PROBLEM
from heurforge.solvers.backbones.tsp.ils.variants.three_opt import three_opt
from heurforge.solvers.kernels import geometry
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.seeds import backbone, variants
from heurforge.solvers.solver import Solver

SOLVERS = [(name, False) for name in ("gls", "ils", "lk", "strong")] + [(name, True) for name in ("gls", "ils", "lk")]


def scattered(n, metric=0, axes=2):
    return metrics.from_coords(np.random.default_rng(n).random((n, axes)) * (1 if metric in (4, 6) else 99)) | {
        "metric": metric
    }


AWKWARD = [
    *(scattered(n) for n in range(1, 8)),
    *(scattered(25, metric) for metric in (1, 2, 3, 4, 6, 7, 8)),
    scattered(25, axes=3),
    metrics.from_coords(np.zeros((30, 2))),
    metrics.from_coords(np.array([[x // 12 * 0.1, 0.0] for x in range(48)])),
    metrics.from_matrix(1 - np.eye(9)),
    metrics.from_matrix(np.add.outer(np.arange(20), np.arange(20)) % 3 * (1 - np.eye(20))),
]


@pytest.fixture(scope="module", params=SOLVERS, ids=lambda pair: pair[0] + "+variants" * pair[1])
def solver(request):
    name, grafted = request.param
    seed = backbone("tsp", name)
    mechanism = functools.reduce(graft, variants("tsp", name).values() if grafted else [], seed.mechanism)
    return Solver(mechanism, seed.schedule | {"stop": {"seconds": 1000, "rounds": 30 if name == "strong" else 300}})


def with_random_knobs(solver, rng):
    operators = declarations(solver.mechanism).operators
    drawn = {
        op: {name: knob.clamp(rng.uniform(knob.low, knob.high)) for name, knob in knobs.items()}
        for op, knobs in operators.items()
    }
    setup = drawn.pop("setup")
    loop = [{"op": str(op), "knobs": drawn[op]} for op in rng.permutation(list(drawn))]
    return Solver(solver.mechanism, {"setup": setup, "loop": loop, "stop": {"seconds": 1000, "rounds": 4}})


def test_any_knobs_and_order_give_a_tour_without_compiling_on_the_clock(solver):
    rng = np.random.default_rng(0)
    runners = [LocalSolver(PROBLEM, with_random_knobs(solver, rng)) for _ in range(3)]
    own_code = "@njit" in solver.mechanism  # otherwise, even loading a cached kernel counts
    with event.install_recorder("numba:compile" if own_code else "numba:compiler_lock") as loads:
        for runner, data in itertools.product(runners, AWKWARD):
            assert sorted(runner.solve(data)[0]) == list(range(PROBLEM.size(data)))
    assert not loads.buffer


def test_finds_the_optimum_that_enumeration_finds(solver):
    data = scattered(8)
    optimum = min(PROBLEM.check(data, np.array([0, *rest])) for rest in itertools.permutations(range(1, 8)))
    assert LocalSolver(PROBLEM, solver).solve(data)[1] == pytest.approx(optimum)


def test_comes_near_the_optimum_of_a_grid_and_repeats_under_a_seed(solver):
    """A 12 by 12 grid has a tour of unit edges, and no edge is shorter."""
    data = metrics.from_coords(np.random.default_rng(0).permutation(np.argwhere(np.ones((12, 12)))).astype(float))
    runner = LocalSolver(PROBLEM, solver)
    tour, length, _ = runner.solve(data, seed=3)
    assert length <= 144 * (1 if "tsp.crossover" in solver.mechanism else 1.03)
    assert np.array_equal(runner.solve(data, seed=3)[0], tour)


def test_strong_solves_a_small_instance_even_if_its_setup_outlasts_the_time_limit():
    data, runner = scattered(16), LocalSolver(PROBLEM, backbone("tsp", "strong"))
    assert runner.solve(data, time_limit=1e-9)[1] == pytest.approx(runner.solve(data)[1])


def test_each_three_opt_move_exchanges_at_most_three_edges_and_shortens_the_tour():
    def edges(tour):
        return set(map(frozenset, zip(tour, np.roll(tour, 1), strict=True)))

    rng, exchanged = np.random.default_rng(0), []
    for n in range(4, 40):
        space = geometry.space(scattered(n))
        near, tour = geometry.nearest_neighbours(space, 8), rng.permutation(n)
        position = np.argsort(tour)
        for node, way in itertools.product(rng.permutation(n), (1, -1)):
            before = tour.copy()
            if three_opt(space, near, tour, position, np.zeros(n, bool), node, way):
                assert np.array_equal(tour[position], np.arange(n))
                assert geometry.tour_length(space, tour) < geometry.tour_length(space, before)
                exchanged.append(len(edges(before) - edges(tour)))
    assert max(exchanged) == 3
