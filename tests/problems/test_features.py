"""Retrieval compares profiles, so they must ignore units and file order, and exist for every instance."""

import math

import numpy as np
import pytest

from heurforge.problems.registry import builtin
from heurforge.problems.routing import patterns
from heurforge.problems.routing.metrics import Metric, from_coords, from_matrix
from heurforge.problems.routing.ordering import hilbert_order

TSP = builtin("tsp")
DEGENERATE = [
    *(np.random.default_rng(n).random((n, 2)) for n in (1, 2, 3, 4)),
    np.ones((5, 2)),
    np.ones((5, 3)),
    np.array([[0, 0], [0, 0], [1, 1], [1, 1]]),
    np.column_stack([np.arange(9), np.zeros(9)]),
]


def matrix_of(points):
    return from_matrix(np.linalg.norm(points[:, None] - points, axis=2))


def solvable_with_a_finite_profile(name, data):
    problem = builtin(name)
    return np.isfinite([problem.check(data, problem.initial(data)), *problem.profile(data).values()]).all()


@pytest.mark.parametrize("points", DEGENERATE)
@pytest.mark.parametrize("metric", Metric)
@pytest.mark.filterwarnings("error")
def test_degenerate_points(points, metric):
    data = matrix_of(points) if metric is Metric.EXPLICIT else from_coords(points, metric)
    assert solvable_with_a_finite_profile("tsp", data)
    for demand in (0, 5):
        demands = np.append(0, np.full(len(points) - 1, demand)).astype(int)
        assert solvable_with_a_finite_profile("cvrp", data | {"demands": demands, "capacity": 5})


@pytest.mark.parametrize("n", [1, 3])
@pytest.mark.parametrize("value", [0, 7])
@pytest.mark.filterwarnings("error")
def test_degenerate_items(n, value):
    same = np.full(n, value)
    assert solvable_with_a_finite_profile("bpp", {"sizes": same, "capacity": 7})
    knapsack = {"profits": same, "weights": same[None], "capacities": np.array([0]), "profit_scale": 1}
    assert solvable_with_a_finite_profile("mkp", knapsack)


def test_a_rectangle_has_the_features_worked_out_on_paper():
    """Each corner of a 4 by 3 rectangle sees the distances 3, 4 and 5."""
    assert TSP.profile(from_coords(np.array([[0, 0], [4, 0], [4, 3], [0, 3]]))) == pytest.approx(
        {
            "log_n": math.log(4),
            "distance_cv": math.log1p(math.sqrt(2 / 3) / 4),
            "distance_spread": math.log(5 / 3),
            "density": math.log(4 / 3),
            "neighbour_cv": 0,
            "anisotropy": math.log(4 / 3),
            "aspect": math.log(4 / 3),
            "radial_cv": 0,
        }
    )


@pytest.mark.parametrize("n", [40, 3000])
def test_units_and_file_order_change_neither_profile_nor_first_tour(n):
    rng = np.random.default_rng(n)
    points = patterns.towns(rng, n)
    one, other = from_coords(points), from_coords(1024 * rng.permutation(points) + 5)
    assert TSP.profile(other) == pytest.approx(TSP.profile(one))
    assert TSP.check(other, TSP.initial(other)) == pytest.approx(1024 * TSP.check(one, TSP.initial(one)))


def test_a_matrix_has_the_distance_features_of_its_points_and_a_first_tour_free_of_file_order():
    rng = np.random.default_rng(0)
    points = patterns.clustered(rng, 60)
    one, other, full = matrix_of(points), matrix_of(rng.permutation(points)), TSP.profile(from_coords(points))
    assert TSP.profile(one) == pytest.approx({name: full[name] for name in TSP.profile(one)})
    assert full.keys() - TSP.profile(one).keys() == {"anisotropy", "aspect", "radial_cv"}
    assert TSP.check(one, TSP.initial(one)) == pytest.approx(TSP.check(other, TSP.initial(other)))


def test_places_across_the_date_line_look_like_places_elsewhere():
    places = np.random.default_rng(0).uniform(-5, 5, (30, 2))
    moved = np.column_stack([places[:, 0], places[:, 1] % 360 - 180])
    here, there = (TSP.profile(from_coords(np.radians(p), Metric.GREAT_CIRCLE)) for p in (places, moved))
    assert there == pytest.approx(here)


def test_the_curve_steps_between_neighbouring_cells():
    cells = np.column_stack(np.divmod(np.arange(64), 8)).astype(float)
    assert (np.abs(np.diff(cells[hilbert_order(cells)], axis=0)).sum(axis=1) == 1).all()
