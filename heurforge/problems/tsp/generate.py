"""Generated TSP instances."""

from collections.abc import Callable
from functools import partial

from numpy.random import Generator

from heurforge.problems import generation
from heurforge.problems.base import Array, Data
from heurforge.problems.generation import Family, between, distribution, in_turn, seconds
from heurforge.problems.routing import patterns
from heurforge.problems.routing.metrics import Metric, from_coords

Pattern = Callable[[Generator, int], Array]


def _exact(pattern: Pattern) -> Family:
    return lambda rng, n: from_coords(pattern(rng, n))


def _rounded(pattern: Pattern, side: int) -> Family:
    """Whole coordinates and rounded distances, as in TSPLIB."""
    return lambda rng, n: from_coords((pattern(rng, n) * side).round(), Metric.ROUNDED)


def _coarse(rng: Generator, n: int) -> Data:
    """Neighbours lie a few units apart, so rounding makes many ties."""
    return _rounded(patterns.uniform, round(n**0.5 * rng.uniform(7, 20)))(rng, n)


def _paper_horizon(n: int) -> float:
    return 60.0 if n >= 1000 else 10.0


_PAPER = {
    "uniform": _exact(patterns.uniform),
    "clustered": _exact(patterns.clustered),
    "grid": _exact(patterns.grid),
    "ring": _exact(patterns.ring),
    "elongated": _exact(patterns.elongated),
}
_VARIED = _PAPER | {
    "coarse": _coarse,
    "lattice": _rounded(patterns.lattice, 4096),
    "drilled": _rounded(patterns.drilled, 4096),
    "towns": _rounded(patterns.towns, 10_000),
}
_DYCA = {
    "uniform": _exact(patterns.uniform),
    "clustered": _exact(partial(patterns.few_clusters, deviation=0.07)),
    "explosion": _exact(patterns.explosion),
}

DISTRIBUTIONS = {
    "quick": distribution(_VARIED, between(30, 300), generation.QUICK, seconds(1.0)),
    "paper": distribution(_PAPER, in_turn(20, 50, 100, 500, 1000), (2000, 200, 500), _paper_horizon),
    "wide": distribution(_VARIED, between(20, 1000), generation.WIDE, generation.one_to_three_seconds(200, 1000)),
    "dyca": distribution(_DYCA, in_turn(50, 100, 200, 500), generation.DYCA, seconds(10.0)),
    "dyca-quick": distribution(_DYCA, in_turn(50, 100), generation.DYCA_QUICK, seconds(1.0)),
}


def dummies() -> list[Data]:
    rng = generation.dummy_rng()
    return [_VARIED["uniform"](rng, 47), _VARIED["coarse"](rng, 31)]
