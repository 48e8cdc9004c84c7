"""Generated multidimensional knapsack instances."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from heurforge.problems import generation
from heurforge.problems.base import Array, Data
from heurforge.problems.generation import Family, between, distribution, in_turn, log_uniform, seconds

Items = Callable[[Generator, int, int], tuple[Array, Array]]
"""Draws the profits and weights of n items under m constraints."""


def _uncorrelated(rng: Generator, n: int, m: int) -> tuple[Array, Array]:
    return rng.integers(1, 101, n), rng.integers(1, 101, (m, n))


def _correlated(rng: Generator, n: int, m: int) -> tuple[Array, Array]:
    """Chu and Beasley (1998): a profit is the item's mean weight plus up to 500."""
    weights = rng.integers(1, 1001, (m, n))
    return weights.mean(axis=0) + 500 * rng.random(n), weights


def _strongly_correlated(rng: Generator, n: int, m: int) -> tuple[Array, Array]:
    weights = rng.integers(1, 1001, (m, n))
    return weights.mean(axis=0) + rng.uniform(50, 150, n), weights


def _projects(rng: Generator, n: int, m: int) -> tuple[Array, Array]:
    """As in capital budgeting: items of very different scales, each of which uses only some resources."""
    scales = rng.lognormal(3, 1, n)
    weights = np.ceil(scales * rng.lognormal(0, 0.5, (m, n)))
    weights[rng.random((m, n)) >= rng.uniform(0.6, 1)] = 0
    return np.ceil(10 * scales * rng.lognormal(0, 0.6, n)), weights


def _data(profits: Array, weights: Array, tightness: float | Array) -> Data:
    return {
        "profits": profits.astype(np.int64),
        "weights": weights.astype(np.int64),
        "capacities": (tightness * weights.sum(axis=1)).astype(np.int64),
        "profit_scale": 1,
    }


def _paper(rng: Generator, n: int) -> Data:
    return _data(*_uncorrelated(rng, n, 5), 0.5)


def _family(items: Items, most_constraints: int, tightness: float | None = None) -> Family:
    """Without a tightness, each instance draws one, and its constraints differ a little."""

    def draw(rng: Generator, n: int) -> Data:
        m = round(log_uniform(rng, 2, most_constraints))
        return _data(*items(rng, n, m), tightness or rng.uniform(0.25, 0.75) * rng.uniform(0.85, 1.15, m))

    return draw


def _varied(most_constraints: int) -> dict[str, Family]:
    return {
        "uncorrelated": _family(_uncorrelated, most_constraints),
        "correlated-tight": _family(_correlated, most_constraints, 0.25),
        "correlated-half": _family(_correlated, most_constraints, 0.5),
        "correlated-loose": _family(_correlated, most_constraints, 0.75),
        "strongly-correlated": _family(_strongly_correlated, most_constraints),
        "projects": _family(_projects, most_constraints),
    }


DISTRIBUTIONS = {
    "quick": distribution(_varied(15), between(30, 250), generation.QUICK, seconds(1.0)),
    "paper": distribution({"uncorrelated": _paper}, in_turn(100, 500), (1000, 200, 60), seconds(10.0)),
    "wide": distribution(_varied(30), between(20, 500), generation.WIDE, generation.one_to_three_seconds(100, 500)),
}


def dummies() -> list[Data]:
    return [_data(*_correlated(generation.dummy_rng(), 53, 5), 0.5)]
