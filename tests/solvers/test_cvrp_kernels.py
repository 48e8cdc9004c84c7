"""The toolkit keeps running totals instead of recomputing them, so each test recomputes them from the solution."""

import itertools

import numpy as np
import pytest

from heurforge.problems.cvrp import PROBLEM, routes
from heurforge.problems.routing import metrics
from heurforge.solvers.kernels import cvrp
from heurforge.solvers.kernels.cvrp.edges import reconnect


def instance(rng, n, stops, kind="exact"):
    if kind == "matrix":  # no triangle inequality, and many ties and zeros
        upper = np.triu(rng.integers(0, 9, (n, n)), 1)
        data = metrics.from_matrix(upper + upper.T)
    elif kind == "grid":
        data = metrics.from_coords(rng.integers(0, 5, (n, 2)), metrics.Metric.ROUNDED)
    else:
        data = metrics.from_coords(rng.random((n, 2)))
    return data | {"demands": np.append(0, rng.integers(0, 10, n - 1)), "capacity": max(9, int(4.5 * stops))}


def scrambled(data, rng):
    """A search whose current solution is random, and most likely overloaded."""
    n = len(data["demands"])
    search = cvrp.routes(data, rng)
    zeros = np.zeros(data["demands"].sum() // data["capacity"], int)
    cvrp.load(search, rng.permutation(np.append(np.arange(1, n), zeros)))
    return search


def audited_cost(data, search, penalty):
    solution, length, excess = cvrp.current(search)
    assert length == pytest.approx(PROBLEM.check(data | {"capacity": 10**9}, solution))
    assert length == pytest.approx(search.totals["length"][0], abs=1e-9)
    assert excess == sum(max(0, data["demands"][route].sum() - data["capacity"]) for route in routes(solution))
    assert search.totals["used"][0] == len(routes(solution))
    best, best_length = cvrp.best(search)
    assert best_length == pytest.approx(PROBLEM.check(data, best))
    assert excess or best_length <= length + 1e-7
    return length + penalty * excess


CASES = pytest.mark.parametrize(
    ("n", "stops", "kind"),
    [
        *itertools.product([1, 2, 3, 4, 30], [1, 5], ["exact", "grid", "matrix"]),
        (150, 70, "exact"),  # long routes are searched by neighbours
        (150, 200, "matrix"),
        (1300, 6, "exact"),  # no table of distances
    ],
)


@CASES
def test_annealing_keeps_true_totals(n, stops, kind):
    rng = np.random.default_rng(n)
    data = instance(rng, n, stops, kind)
    search = scrambled(data, rng)
    for _ in range(20):
        temperature, penalty = 10.0 ** rng.uniform(-3, 1, 2)
        share = cvrp.anneal(search, 50, temperature, penalty, rng.uniform(0, 30), rng.uniform(0, 50), rng.integers(9))
        assert 0 <= share <= 1
        audited_cost(data, search, penalty)


@CASES
def test_annealing_at_zero_temperature_undoes_every_loss(n, stops, kind):
    rng = np.random.default_rng(n)
    data = instance(rng, n, stops, kind)
    search, costs = scrambled(data, rng), []
    for _ in range(30):
        cvrp.anneal(search, 3, 0.0, 0.2)
        costs.append(audited_cost(data, search, 0.2))
    assert np.all(np.diff(costs) <= 1e-9)


@CASES
def test_local_search_states_its_true_gain_and_ends(n, stops, kind):
    rng = np.random.default_rng(n)
    data = instance(rng, n, stops, kind)
    search = scrambled(data, rng)
    for _ in range(100):
        before = audited_cost(data, search, 0.3)
        gain = cvrp.improve(search, np.arange(n), 0.3)
        assert gain == pytest.approx(before - audited_cost(data, search, 0.3), abs=1e-7)
        if gain == 0:
            return
    pytest.fail("no local optimum")


@pytest.mark.parametrize(
    ("start", "u", "u_ahead", "v", "v_ahead", "expected"),
    [
        ([1, 2, 3, 4, 5, 6], 1, True, 4, True, [[1, 4, 3, 2, 5, 6]]),
        ([1, 2, 3, 4, 5, 6], 5, False, 2, False, [[1, 4, 3, 2, 5, 6]]),
        ([1, 2, 3, 0, 4, 5, 6], 1, True, 5, False, [[1, 5, 6], [3, 2, 4]]),
        ([1, 2, 3, 0, 4, 5, 6], 1, True, 5, True, [[1, 5, 4], [3, 2, 6]]),
        ([1, 2, 3, 0, 4, 5, 6], 3, False, 5, False, [[3, 5, 6], [1, 2, 4]]),
        ([1, 2, 3, 0, 4, 5, 6], 3, True, 4, False, [[1, 2, 3, 4, 5, 6]]),
    ],
)
def test_an_edge_exchange_makes_the_routes_that_it_priced(start, u, u_ahead, v, v_ahead, expected):
    rng = np.random.default_rng(0)
    data = instance(rng, 7, 2)
    search, goal = cvrp.routes(data, rng), cvrp.routes(data, rng)
    cvrp.load(search, start)
    cvrp.load(goal, [stop for route in expected for stop in (*route, 0)])
    change = audited_cost(data, goal, 0.5) - audited_cost(data, search, 0.5)
    for allowance, made in ((change - 1e-6, False), (change + 1e-6, True)):
        reconnect(search, u, u_ahead, v, v_ahead, 0.5, allowance)
        found = [min(list(route), list(route[::-1])) for route in routes(cvrp.current(search)[0])]
        assert (sorted(found) == sorted(expected)) == made


@CASES
def test_constructions_are_feasible(n, stops, kind):
    rng = np.random.default_rng(n)
    data = instance(rng, n, stops, kind)
    search = cvrp.routes(data, rng)
    start = cvrp.savings(search)
    assert PROBLEM.check(data, cvrp.split(search, start)) <= PROBLEM.check(data, start) + 1e-9
    assert PROBLEM.check(data, start) <= cvrp.best(search)[1] + 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_split_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    data, order = instance(rng, 9, 3), rng.permutation(np.arange(1, 9))
    cuts = (np.insert(order, np.flatnonzero(mask) + 1, 0) for mask in itertools.product([0, 1], repeat=7))
    feasible = [cut for cut in cuts if all(data["demands"][r].sum() <= data["capacity"] for r in routes(cut))]
    found = PROBLEM.check(data, cvrp.split(cvrp.routes(data, rng), order))
    assert found == pytest.approx(min(PROBLEM.check(data, cut) for cut in feasible))


@pytest.mark.parametrize("solution", [[1, 2], [1, 2, 2], [1, 2, 3, 4], [1, 2, -1]])
def test_loading_a_broken_solution_raises_instead_of_corrupting_memory(solution):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="every customer once"):
        cvrp.load(cvrp.routes(instance(rng, 4, 2), rng), solution)


def test_a_large_instance_gets_no_table_of_distances():
    rng = np.random.default_rng(0)
    assert cvrp.routes(instance(rng, 3000, 10), rng).space.matrix.size == 0
