"""A cheap order in which to visit nodes. It ignores file order, since some files list nodes along an optimal tour."""

import numpy as np

from heurforge.problems.base import Array, Data
from heurforge.problems.routing.metrics import Metric, flat_points

_SIDE = 2**16


def visiting_order(data: Data) -> Array:
    if data["metric"] == Metric.EXPLICIT:
        return _nearest_neighbour_order(data["matrix"])
    return hilbert_order(flat_points(data))


def hilbert_order(points: Array) -> Array:
    """The points in order along a Hilbert curve through their first two coordinates."""
    shifted = points[:, :2] - points[:, :2].min(axis=0)
    x, y = (shifted / (shifted.max() or 1.0) * (_SIDE - 1)).astype(np.int64).T
    position = np.zeros(len(points), np.int64)
    half = _SIDE // 2
    while half:
        right, top = (x & half) > 0, (y & half) > 0
        position = 4 * position + ((3 * right) ^ top)
        mirror = np.where(right & ~top, _SIDE - 1, 0)
        x, y = np.where(top, x, y ^ mirror), np.where(top, y, x ^ mirror)
        half //= 2
    return np.lexsort((*points.T, position)).astype(np.int64)


def _nearest_neighbour_order(matrix: Array) -> Array:
    """Starts at the most remote node and breaks ties towards remote nodes."""
    remote_first = np.argsort(-matrix.sum(axis=1), kind="stable")
    order = np.empty(len(matrix), np.int64)
    visited = np.zeros(len(matrix))
    rank = 0
    for step in range(len(matrix)):
        order[step], visited[rank] = remote_first[rank], np.inf
        rank = int((matrix[order[step], remote_first] + visited).argmin())
    return order
