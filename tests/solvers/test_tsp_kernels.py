"""Mechanisms add up the gains that kernels state, so each must be the true change, and each tour must stay a tour."""

import itertools

import numpy as np
import pytest

from heurforge.problems.routing import metrics
from heurforge.problems.tsp import PROBLEM
from heurforge.solvers.jit import seed_numba
from heurforge.solvers.kernels import geometry, tsp


def draw(kind, n):
    rng = np.random.default_rng(n)
    if kind == "matrix":
        upper = np.triu(rng.choice([0.0, 1.0, 7.0, 50.0, 900.0], (n, n)), 1)
        return metrics.from_matrix(upper + upper.T)
    if kind == "ties":
        return metrics.from_coords(rng.integers(0, 6, (n, 2)) * 3.0) | {"metric": 1}
    islands = rng.random((5, 2))[rng.integers(5, size=n)] * 1000 if kind == "islands" else 0
    return metrics.from_coords(rng.random((n, 2)) + islands)


@pytest.fixture(
    params=itertools.product(["uniform", "islands", "ties", "matrix"], [1, 2, 3, 4, 5, 8, 30, 150]), ids=str
)
def data(request):
    seed_numba(1)
    return draw(*request.param)


def graph_of(data, count=6, spread=1):
    return tsp.candidates(geometry.space(data), count, spread)


def shuffled(graph, seed=0):
    return np.random.default_rng(seed).permutation(graph.space.size)


def test_candidates_are_distinct_and_sorted(data):
    graph = graph_of(data)
    assert all(len({node, *row} - {-1}) == len(row) + 1 for node, row in enumerate(graph.near))
    assert np.array_equal(graph.lengths, np.take_along_axis(geometry.distance_matrix(graph.space), graph.near, 1))
    assert (np.diff(graph.lengths) >= 0).all()


@pytest.mark.parametrize("as_matrix", [False, True])
def test_spread_links_clusters_that_nearest_nodes_do_not(as_matrix):
    data = metrics.from_coords(np.array([[x + far, 0.0] for far in (0, 1000) for x in range(20)]))
    if as_matrix:
        data = metrics.from_matrix(geometry.distance_matrix(geometry.space(data)))
    assert 20 not in graph_of(data, spread=0).near[19]
    assert 20 in graph_of(data, spread=1).near[19]


def test_the_greedy_tour_visits_every_node(data):
    assert sorted(tsp.greedy_tour(graph_of(data))) == list(range(PROBLEM.size(data)))


@pytest.mark.parametrize("depth", [1, 3, 1000])
def test_each_move_gains_what_it_states(data, depth):
    graph = graph_of(data)
    search = tsp.search(graph, shuffled(graph))
    length = PROBLEM.check(data, search.order)
    while not tsp.settled(search):
        gain = tsp.optimise(search, depth, 1)
        assert gain >= 0
        length -= gain
        assert PROBLEM.check(data, search.order) == pytest.approx(length)
    assert np.array_equal(search.place, np.argsort(search.order))


@pytest.mark.parametrize("temperature", [0.0, 1e6])
def test_kicks_gain_what_they_state_and_lose_only_when_hot(data, temperature):
    graph = graph_of(data)
    search = tsp.search(graph, shuffled(graph))
    for _ in range(40):
        before = PROBLEM.check(data, search.order)
        gain = tsp.kick(search, 2, 5, 3, temperature)
        assert gain >= 0 or temperature > 0
        assert PROBLEM.check(data, search.order) == pytest.approx(before - gain)
    assert np.array_equal(search.place, np.argsort(search.order))


def test_a_kick_survives_more_repairs_than_its_journal_holds():
    data = draw("uniform", 4000)
    graph = graph_of(data)
    search = tsp.search(graph, shuffled(graph))
    gain = tsp.kick(search, 1, 20, 2, 0.0)
    assert not tsp.settled(search)
    assert PROBLEM.check(data, search.order) == pytest.approx(PROBLEM.check(data, shuffled(graph)) - gain)


def test_loading_a_tour_wakes_only_what_changed():
    graph = graph_of(draw("uniform", 30))
    search = tsp.search(graph, shuffled(graph))
    tsp.optimise(search, 3, 10**9)
    tour = np.roll(search.order[::-1], 7)
    tsp.load(search, tour)
    assert tsp.settled(search)
    tour[5:12] = tour[5:12][::-1]
    tsp.load(search, tour)
    assert set(np.flatnonzero(search.queued)) == set(tour[[4, 5, 11, 12]])


@pytest.mark.parametrize(("mixed", "diverse", "spread"), [(1, True, 1), (3, False, 0), (1000, True, 0)])
def test_crossover_keeps_tours_lengths_and_edge_counts_true(data, mixed, diverse, spread):
    graph = graph_of(data, 3, spread)
    members, recounted = tsp.population(graph, 6), tsp.population(graph, 6)
    for member in [*range(6), 0]:
        tsp.store(members, member, tsp.greedy_tour(graph) if member % 2 else shuffled(graph, member))
    for generation in range(12):
        before = members.lengths.copy()
        improved = tsp.crossover(members, np.random.default_rng(generation).permutation(6), 8, mixed, diverse)
        assert (members.lengths <= before).all()
        assert (members.lengths < before).sum() == improved
        assert members.lengths == pytest.approx([PROBLEM.check(data, order) for order in members.orders])
    for member, order in enumerate(members.orders):
        tsp.store(recounted, member, order.astype(np.int64))
    assert np.array_equal(members.counts, recounted.counts)


def test_crossover_combines_the_good_halves_of_two_parents():
    angles = np.arange(20) * np.pi / 10
    data = metrics.from_coords(np.column_stack((np.cos(angles), np.sin(angles))))
    members = tsp.population(graph_of(data), 2)
    for member, fault in enumerate((3, 13)):
        tour = np.arange(20)
        tour[[fault, fault + 1]] = fault + 1, fault
        tsp.store(members, member, tour)
    assert tsp.crossover(members, np.arange(2), 5, 1, False) == 1
    assert members.lengths[0] == pytest.approx(PROBLEM.check(data, np.arange(20)))
