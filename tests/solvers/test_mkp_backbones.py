"""Knapsack solvers offer only feasible solutions, rightly valued, under any knobs and variants."""

import functools

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from heurforge.agents.proposing.offline.mechanisms import graft
from heurforge.problems.mkp import PROBLEM
from heurforge.solvers.driver import Driver
from heurforge.solvers.local import LocalSolver, task_for
from heurforge.solvers.seeds import backbone, variants


def knapsack(profits, weights, capacities):
    arrays = {"profits": profits, "weights": weights, "capacities": capacities}
    return {key: np.array(array, np.int64) for key, array in arrays.items()} | {"profit_scale": 1}


def correlated(n, m):
    rng = np.random.default_rng(n)
    weights = rng.integers(1, 1001, (m, n))
    return knapsack(weights.mean(axis=0) + 500 * rng.random(n), weights, weights.sum(axis=1) // 2)


AWKWARD = [
    knapsack([0], [[0]], [0]),
    knapsack([5], [[9]], [3]),
    knapsack([1, 2, 3], [[0, 1, 1], [0, 0, 0]], [0, 0]),
    knapsack([0, 0], [[1, 2]], [2]),
    knapsack([4, 4, 4, 4], [[2, 2, 2, 2]], [7]),
    knapsack([1, 2], [[1, 1]], [10**15]),
    correlated(3, 9),
    correlated(90, 6),
]
ACO = backbone("mkp", "aco").mechanism
MECHANISMS = {
    "strong": backbone("mkp", "strong").mechanism,
    "aco": ACO,
    "all variants": functools.reduce(graft, variants("mkp", "aco").values(), ACO),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MECHANISMS)
def test_profit_only_rises_whatever_the_knobs(name):
    driver, rng = Driver(MECHANISMS[name]), np.random.default_rng(0)
    for data in AWKWARD * 3:
        phases = [
            {"op": op, "knobs": {key: rng.uniform(knob.low, knob.high) for key, knob in knobs.items()}}
            for op, knobs in driver.mechanism.operators.items()
            if op != "setup"
        ]
        offers, schedule = [], {"loop": list(rng.permutation(phases)), "stop": {"rounds": 3, "seconds": 600}}
        driver.search(schedule, task_for(PROBLEM, data, 600), offers.append)
        profits = [PROBLEM.check(data, offer) for offer in offers]
        assert profits
        assert profits == sorted(set(profits))


def test_a_proof_ends_a_run_that_has_no_other_stopping_rule():
    data, offers = correlated(40, 5), []
    schedule = {"loop": [{"op": "prove", "knobs": {"nodes": 50}}], "stop": {"rounds": 10_000, "seconds": 600}}
    profile = Driver(MECHANISMS["strong"]).search(schedule, task_for(PROBLEM, data, 600), offers.append)
    limits = LinearConstraint(data["weights"], ub=data["capacities"])
    exact = milp(-data["profits"], constraints=limits, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0})
    assert PROBLEM.check(data, offers[-1]) == pytest.approx(-exact.fun)
    assert 1 < profile["loop[0] prove"]["calls"] < 10_000


def test_strong_repeats_itself_and_beats_a_colony_that_comes_close():
    data = correlated(100, 5)
    strong, colony = (LocalSolver(PROBLEM, backbone("mkp", name)) for name in ("strong", "aco"))
    solution, profit, _ = strong.solve(data, seed=1)
    assert solution.tolist() == strong.solve(data, seed=1)[0].tolist()
    assert 0.95 * profit < colony.solve(data)[1] < profit
