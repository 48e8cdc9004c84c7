"""Distances between nodes, as TSPLIB defines them, for the problems whose data has `coords`, `matrix` and `metric`."""

from enum import IntEnum

import numpy as np

from heurforge.problems.base import Array, Data

EARTH_RADIUS = 6371.0088
TSPLIB_EARTH_RADIUS = 6378.388

DESCRIPTION = """\
- `coords`: float64 array (n, 2) or (n, 3), or (n, 0) when there is only a matrix.
- `matrix`: float64 array (n, n) when `metric` is 5, else (0, 0).
- `metric`: int. 0 exact Euclidean; 1 Euclidean rounded half up; 2 Euclidean rounded up; 3 TSPLIB's ATT; 4 TSPLIB's \
GEO; 5 the matrix; 6 great-circle km; 7 Manhattan, rounded; 8 maximum norm, rounded. For 4 and 6, `coords` holds \
latitude and longitude in radians.
Distances are symmetric and non-negative. They may tie, be zero, or break the triangle inequality, and their scale \
varies from about 0.001 to millions."""


class Metric(IntEnum):
    EXACT = 0
    ROUNDED = 1
    CEILING = 2
    ATT = 3
    GEO = 4
    EXPLICIT = 5
    GREAT_CIRCLE = 6
    MANHATTAN = 7
    MAXIMUM = 8


def from_coords(coords: Array, metric: Metric = Metric.EXACT) -> Data:
    return {"coords": np.ascontiguousarray(coords, np.float64), "matrix": np.empty((0, 0)), "metric": int(metric)}


def from_matrix(matrix: Array) -> Data:
    matrix = np.ascontiguousarray(matrix, np.float64)
    return {"coords": np.empty((len(matrix), 0)), "matrix": matrix, "metric": int(Metric.EXPLICIT)}


def node_count(data: Data) -> int:
    return len(data["coords"])


def distances(data: Data, a: Array, b: Array) -> Array:
    """The distance from node a[i] to node b[i], for every i. A node is at distance 0 from itself."""
    metric, coords = Metric(data["metric"]), data["coords"]
    found = data["matrix"][a, b] if metric is Metric.EXPLICIT else _between(coords[a], coords[b], metric)
    return np.where(a == b, 0.0, found)


def cycle_length(data: Data, nodes: Array) -> float:
    return float(distances(data, nodes, np.roll(nodes, -1)).sum())


def flat_points(data: Data) -> Array:
    """The coordinates, with latitude and longitude projected to (east, north) about their centre."""
    coords: Array = data["coords"]
    if data["metric"] not in (Metric.GEO, Metric.GREAT_CIRCLE):
        return coords
    latitude, turn = coords[:, 0], np.exp(1j * coords[:, 1])
    east = np.angle(turn * np.exp(-1j * np.angle(turn.sum())))
    return np.column_stack([east * np.cos(latitude.mean()), latitude])


def _between(p: Array, q: Array, metric: Metric) -> Array:
    delta = np.abs(p - q)
    squared = (delta * delta).sum(axis=-1)
    match metric:
        case Metric.ROUNDED:
            found = np.floor(np.sqrt(squared) + 0.5)
        case Metric.CEILING:
            found = np.ceil(np.sqrt(squared))
        case Metric.ATT:
            found = np.ceil(np.sqrt(squared / 10.0))
        case Metric.MANHATTAN:
            found = np.floor(delta.sum(axis=-1) + 0.5)
        case Metric.MAXIMUM:
            found = np.floor(delta.max(axis=-1) + 0.5)
        case Metric.GEO:
            across, along, middle = np.cos(delta[..., 1]), np.cos(delta[..., 0]), np.cos(p[..., 0] + q[..., 0])
            cosine = 0.5 * ((1.0 + across) * along - (1.0 - across) * middle)
            found = np.floor(TSPLIB_EARTH_RADIUS * np.arccos(np.clip(cosine, -1.0, 1.0)) + 1.0)
        case Metric.GREAT_CIRCLE:
            half = np.sin(delta / 2) ** 2
            haversine = half[..., 0] + np.cos(p[..., 0]) * np.cos(q[..., 0]) * half[..., 1]
            found = 2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.clip(haversine, 0.0, 1.0)))
        case _:
            found = np.sqrt(squared)
    return np.asarray(found)
