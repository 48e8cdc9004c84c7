"""Nodes as their file lists and names them, and a table of the visits to them."""

from collections.abc import Sequence

import numpy as np

from heurforge.problems.base import Array, Instance, Rows
from heurforge.problems.routing.metrics import Metric, node_count


def node_ids(instance: Instance) -> list[int]:
    """What a TSPLIB file calls each node."""
    return list(instance.notes.get("ids", range(1, node_count(instance.data) + 1)))


def file_order(instance: Instance, rows: Array) -> Array:
    """Puts the depot's row back where the file had it."""
    return np.insert(rows[1:], instance.notes.get("depot", 0), rows[0], axis=0)


def visit_table(instance: Instance, walks: Sequence[list[int]]) -> Rows:
    """A row for each stop. `walks` hold file positions."""
    coords = file_order(instance, instance.data["coords"])
    axes = ["x", "y", "z"][: coords.shape[1]]
    if instance.data["metric"] in (Metric.GEO, Metric.GREAT_CIRCLE):
        coords, axes = np.degrees(coords).round(10), ["latitude", "longitude"]
    names = instance.notes.get("labels") or node_ids(instance)
    yield ["route", "stop", "position", "name", *axes]
    for route, walk in enumerate(walks):
        for stop, node in enumerate(walk):
            yield [route, stop, node, names[node], *coords[node].tolist()]
