"""Layouts of n points in or near the unit square."""

import math

import numpy as np
from numpy.random import Generator

from heurforge.problems.base import Array
from heurforge.problems.generation import log_uniform


def uniform(rng: Generator, n: int) -> Array:
    return rng.random((n, 2))


def clustered(rng: Generator, n: int) -> Array:
    centres = uniform(rng, int(rng.integers(3, 9)))
    return rng.normal(centres[rng.integers(len(centres), size=n)], rng.uniform(0.02, 0.08))


def few_clusters(rng: Generator, n: int, deviation: float) -> Array:
    """DyCA's clusters: three to six Gaussians, inside the unit square."""
    centres = rng.uniform(0.15, 0.85, (rng.integers(3, 7), 2))
    return rng.normal(centres[rng.integers(len(centres), size=n)], deviation).clip(0, 1)


def explosion(rng: Generator, n: int) -> Array:
    """Half of the points crowd the centre."""
    return rng.permutation(np.vstack([rng.normal(0.5, 0.05, (n // 2, 2)), uniform(rng, n - n // 2)]))


def grid(rng: Generator, n: int) -> Array:
    side = math.ceil(math.sqrt(n))
    return (_cells(rng, n, side, side) + rng.normal(0.5, rng.uniform(0.05, 0.25), (n, 2))) / side


def ring(rng: Generator, n: int) -> Array:
    angle, radius = rng.uniform(0, 2 * np.pi, n), rng.normal(0.4, rng.uniform(0.01, 0.06), n)
    return np.column_stack([0.5 + radius * np.cos(angle), 0.5 + radius * np.sin(angle)])


def elongated(rng: Generator, n: int) -> Array:
    return rng.uniform(0, (1, 1 / log_uniform(rng, 2, 10)), (n, 2))


def lattice(rng: Generator, n: int) -> Array:
    """Some of the points of an exact grid, so that many distances tie."""
    cells = n * log_uniform(rng, 1, 4)
    columns = math.ceil(math.sqrt(cells * rng.uniform(1, 2)))
    return _cells(rng, n, columns, math.ceil(cells / columns)) / _power_of_two(columns)


def drilled(rng: Generator, n: int) -> Array:
    """Straight rows of evenly spaced holes, as on a circuit board."""
    height, side = rng.uniform(0.5, 1), _power_of_two(math.sqrt(n) * log_uniform(rng, 3, 12))
    holes: set[tuple[int, int]] = set()
    while len(holes) < n:
        x, y, upright = int(rng.integers(side)), int(rng.uniform(0, side * height)), int(rng.integers(2))
        length = min(int(rng.integers(1, 4 + math.isqrt(n))), n - len(holes))
        holes.update((x + step * (1 - upright), y + step * upright) for step in range(length))
    return rng.permutation(np.array(sorted(holes)) / side)


def towns(rng: Generator, n: int) -> Array:
    """Clusters of very different sizes and widths over a thin background, as on a map."""
    count = int(rng.integers(3, 5 + math.isqrt(n)))
    town = rng.choice(count, size=n, p=rng.dirichlet(np.ones(count)))
    widths = np.exp(rng.uniform(math.log(0.005), math.log(0.08), (count, 1)))
    points = rng.normal(uniform(rng, count)[town], widths[town])
    rural = rng.random((n, 1)) < rng.uniform(0, 0.5)
    height = rng.uniform(0.4, 1)
    points[:, 1] *= height
    return np.where(rural, rng.uniform(0, (1, height), (n, 2)), points)


def _power_of_two(at_least: float) -> int:
    """A pitch of its inverse is exact in floating point, and so are the ties."""
    return 1 << math.ceil(math.log2(at_least))


def _cells(rng: Generator, n: int, columns: int, rows: int) -> Array:
    return np.column_stack(np.divmod(rng.choice(columns * rows, n, replace=False), rows))
