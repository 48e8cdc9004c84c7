"""Evolution draws knobs at random and mixes variants, so every such solver must offer valid routes, rightly priced."""

import itertools

import numpy as np
import pytest

from heurforge.problems.cvrp import PROBLEM
from heurforge.problems.routing import metrics
from heurforge.solvers.driver import Driver
from heurforge.solvers.local import LocalSolver, task_for
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.seeds import backbone, variants


def instance(coords, demands, capacity):
    return metrics.from_coords(np.array(coords)) | {"demands": np.append(0, demands).astype(int), "capacity": capacity}


def uniform(n, capacity, seed=0):
    rng = np.random.default_rng(seed)
    return instance(rng.random((n, 2)), rng.integers(1, 10, n - 1), capacity)


AWKWARD = [
    *(uniform(n, 12) for n in (1, 2, 3, 4, 40)),
    uniform(60, 10**9),
    instance(np.zeros((6, 2)), [1] * 5, 2),
    instance([[x, 0] for x in range(8)], [0] * 7, 1),
    instance([[0, 0]] + [[1, 1]] * 7, [3] * 7, 3),
    metrics.from_matrix(1 - np.eye(5)) | {"demands": np.array([0, 1, 2, 1, 2]), "capacity": 3},
]


def with_variants(names):
    """A later definition replaces an earlier one, so appending a variant grafts it."""
    sources = [backbone("cvrp", "aco").mechanism, *(variants("cvrp", "aco")[name] for name in names)]
    return "\n".join(line for line in "\n".join(sources).splitlines() if "solvers.backbones" not in line)


MECHANISMS = {
    "strong": backbone("cvrp", "strong").mechanism,
    "aco": with_variants([]),
    "aco with variants": with_variants(variants("cvrp", "aco")),
}


def random_knobs(declared, rng):
    return {name: knob.clamp(rng.uniform(knob.low, knob.high)) for name, knob in declared.items()}


@pytest.mark.parametrize("name", MECHANISMS)
def test_any_order_of_operators_and_any_knobs_give_ever_better_valid_solutions(name):
    driver, rng = Driver(MECHANISMS[name]), np.random.default_rng(0)
    operators = dict(declarations(MECHANISMS[name]).operators)
    setup = operators.pop("setup")
    for data in AWKWARD * 2:
        loop = [{"op": op, "knobs": random_knobs(operators[op], rng)} for op in rng.permutation(list(operators))]
        schedule, offers = {"setup": random_knobs(setup, rng), "loop": loop, "stop": {"rounds": 3, "seconds": 600}}, []
        with np.errstate(all="raise", under="ignore"):
            driver.search(schedule, task_for(PROBLEM, data, 600), offers.append)
        lengths = [PROBLEM.check(data, offer) for offer in offers]
        assert lengths and np.all(np.diff(lengths) < 1e-9)


def optimum(data):
    """By brute force over orders and cuts."""
    n, lengths = len(data["demands"]), []
    for order in itertools.permutations(range(1, n)):
        for mask in itertools.product([0, 1], repeat=n - 2):
            cuts = np.flatnonzero(mask) + 1
            if np.add.reduceat(data["demands"][list(order)], np.append(0, cuts)).max() <= data["capacity"]:
                lengths.append(PROBLEM.check(data, np.insert(order, cuts, 0)))
    return min(lengths)


@pytest.mark.parametrize("seed", range(3))
def test_strong_finds_the_optimum_of_a_small_instance(seed):
    data = uniform(6, 14, seed)
    assert LocalSolver(PROBLEM, backbone("cvrp", "strong")).solve(data)[1] == pytest.approx(optimum(data))


def test_strong_is_reproducible_and_beats_the_colony_which_beats_the_start():
    data = uniform(50, 30)
    strong, colony = (LocalSolver(PROBLEM, backbone("cvrp", name)) for name in ("strong", "aco"))
    solution, length, _ = strong.solve(data, seed=1)
    assert np.array_equal(solution, strong.solve(data, seed=1)[0])
    assert length < colony.solve(data)[1] < PROBLEM.check(data, PROBLEM.initial(data))
