"""Generated CVRP instances. A size counts the depot."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from heurforge.problems import generation
from heurforge.problems.base import Array, Data
from heurforge.problems.generation import Family, between, distribution, in_turn, log_uniform, seconds
from heurforge.problems.routing import patterns
from heurforge.problems.routing.metrics import Metric, from_coords

_DYCA_CAPACITIES = {21: 30, 51: 40, 101: 50, 201: 80}


def _data(points: Array, demands: Array, capacity: int, metric: Metric = Metric.EXACT) -> Data:
    """The first point is the depot, whatever its demand."""
    return from_coords(points, metric) | {"demands": np.append(0, demands[1:]).astype(np.int64), "capacity": capacity}


def _paper(rng: Generator, n: int) -> Data:
    return _data(patterns.uniform(rng, n), rng.integers(1, 10, n), max(9, math.ceil((n - 1) / 2)))


def _dyca(rng: Generator, n: int, *, clustered: bool = False, heavy: bool = False) -> Data:
    capacity = _DYCA_CAPACITIES[n]
    points = patterns.few_clusters(rng, n, 0.06) if clustered else patterns.uniform(rng, n)
    points[0] = rng.random(2)
    low, high = (4 * capacity // 10, 7 * capacity // 10) if heavy else (1, 9)
    return _data(points, rng.integers(low, high + 1, n), capacity)


def _augerat(rng: Generator, n: int) -> Data:
    """After Augerat et al. (1995): a small map, spread out or in tight clusters, with a few large demands."""
    points = patterns.uniform(rng, n) if rng.random() < 0.5 else patterns.few_clusters(rng, n, 0.03)
    points[0] = rng.random(2)
    demands = rng.integers(1, 31, n) * np.where(rng.random(n) < 0.1, 3, 1)
    return _data((100 * points).round(), demands, 100, Metric.ROUNDED)


def _seeded_clusters(rng: Generator, n: int) -> Array:
    """Density falls off as exp(-distance / 0.04) from three to eight seeds."""
    seeds = patterns.uniform(rng, int(rng.integers(3, 9)))
    offsets = rng.gamma(2, 0.04, n) * np.exp(2j * np.pi * rng.random(n))
    points = seeds[rng.integers(len(seeds), size=n)] + np.column_stack([offsets.real, offsets.imag])
    return np.asarray(1 - np.abs(1 - np.abs(points)))  # reflected at the borders


def _half_clustered(rng: Generator, n: int) -> Array:
    return np.where(rng.random((n, 1)) < 0.5, patterns.uniform(rng, n), _seeded_clusters(rng, n))


def _demands(rng: Generator, points: Array) -> Array:
    """One of Uchoa's seven types: five ranges, by quadrant, or many small and a few large."""
    n = len(points)
    large = rng.integers(51, 101, n)
    types = [rng.integers(low, high + 1, n) for low, high in ((1, 1), (1, 10), (5, 10), (1, 100), (50, 100))]
    types.append(np.where((points[:, 0] < 0.5) == (points[:, 1] < 0.5), large, rng.integers(1, 51, n)))
    types.append(np.where(rng.random(n) < rng.uniform(0.7, 0.95), rng.integers(1, 11, n), large))
    return types[int(rng.integers(len(types)))]


def _uchoa(pattern: Callable[[Generator, int], Array], stops: tuple[float, float] = (4, 16)) -> Family:
    """After Uchoa et al. (2017). The depot is central, in a corner or anywhere; `stops` bounds a mean route's size."""

    def draw(rng: Generator, n: int) -> Data:
        points = pattern(rng, n)
        points[0] = (0.5, 0.0, rng.random(2))[rng.integers(3)]
        demands = _demands(rng, points)
        capacity = max(math.ceil(log_uniform(rng, *stops) * demands.mean()), int(demands.max()))
        return _data((1000 * points).round(), demands, capacity, Metric.ROUNDED)

    return draw


_VARIED = {
    "uniform": _paper,
    "scattered": _uchoa(patterns.uniform),
    "clustered": _uchoa(_seeded_clusters),
    "half-clustered": _uchoa(_half_clustered),
    "short-routes": _uchoa(_half_clustered, (2.5, 5)),
    "long-routes": _uchoa(patterns.towns, (14, 30)),
    "small-map": _augerat,
}
_DYCA: dict[str, Family] = {
    "uniform": _dyca,
    "clustered": partial(_dyca, clustered=True),
    "heavy": partial(_dyca, heavy=True),
}

DISTRIBUTIONS = {
    "quick": distribution(_VARIED, between(30, 150), generation.QUICK, seconds(1.0)),
    "paper": distribution({"uniform": _paper}, in_turn(101, 501), (1000, 200, 200), seconds(10.0)),
    "wide": distribution(_VARIED, between(30, 600), generation.WIDE, generation.one_to_three_seconds(100, 600)),
    "dyca": distribution(_DYCA, in_turn(*_DYCA_CAPACITIES), generation.DYCA, seconds(10.0)),
    "dyca-quick": distribution(_DYCA, in_turn(51, 101), generation.DYCA_QUICK, seconds(1.0)),
}


def dummies() -> list[Data]:
    rng = generation.dummy_rng()
    return [_paper(rng, 43), _augerat(rng, 31)]
