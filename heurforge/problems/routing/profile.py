"""Features of how nodes lie, whatever their units."""

import math

import numpy as np

from heurforge.problems.base import Array, Data
from heurforge.problems.features import deciles, log_ratio, variation
from heurforge.problems.routing.metrics import Metric, flat_points
from heurforge.problems.routing.ordering import hilbert_order

_SAMPLED_NODES = 200
_FEWEST_SAMPLED_NODES = 32
_SAMPLED_DISTANCES = 2_000_000
_COLUMNS_FOR_PAIRS = 251


def spatial_profile(data: Data) -> dict[str, float]:
    """The features of Appendix D.3. An instance with only a matrix has no shape features."""
    n = len(data["coords"])
    count = min(n, _SAMPLED_NODES, max(_FEWEST_SAMPLED_NODES, _SAMPLED_DISTANCES // n))
    sample = np.linspace(0, n - 1, count).astype(np.int64)
    if data["metric"] == Metric.EXPLICIT:
        return {"log_n": math.log(n), **_distance_features(data["matrix"][sample], sample)}
    points = flat_points(data)
    points = points[hilbert_order(points)]  # so that the sample covers the plane evenly, whatever the file's order
    points = points - points.min(axis=0)
    points /= points.max() or 1.0
    return {"log_n": math.log(n), **_distance_features(_rows(points, sample), sample), **_shape_features(points)}


def _rows(points: Array, sample: Array) -> Array:
    axes = np.ascontiguousarray(points.T)
    rows = np.empty((len(sample), len(points)))
    for row, node in zip(rows, sample, strict=True):
        np.sqrt(sum((axis - axis[node]) ** 2 for axis in axes), out=row)
    return rows


def _distance_features(rows: Array, sample: Array) -> dict[str, float]:
    """`rows[i]` holds the distances from node `sample[i]` to all nodes, and is overwritten."""
    rows[np.arange(len(sample)), sample] = np.inf
    pairs = rows[:, :: 1 + rows.shape[1] // _COLUMNS_FOR_PAIRS]
    if rows.size > 1:
        pairs, nearest = pairs[np.isfinite(pairs)], rows.min(axis=1)
    else:
        pairs, nearest = np.zeros(1), np.zeros(1)
    low, high = deciles(pairs)
    return {
        "distance_cv": variation(pairs),
        "distance_spread": log_ratio(high, low, 100),
        "density": log_ratio(pairs.mean(), nearest.mean(), 1000),
        "neighbour_cv": variation(nearest),
    }


def _shape_features(points: Array) -> dict[str, float]:
    centred = points - points.mean(axis=0)
    spreads = np.sqrt(np.abs(np.linalg.eigvalsh(centred.T @ centred)))
    sides = np.sort(np.ptp(points, axis=0))
    return {
        "anisotropy": log_ratio(spreads[-1], spreads[-2], 50),
        "aspect": log_ratio(sides[-1], sides[-2], 50),
        "radial_cv": variation(np.linalg.norm(centred, axis=1)),
    }
