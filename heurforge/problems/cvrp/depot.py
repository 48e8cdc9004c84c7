"""Turns a file's nodes and demands into a CVRP instance."""

from collections.abc import Sequence

import numpy as np

from heurforge.problems.base import Instance
from heurforge.problems.files.source import Numbers, as_integers, plain
from heurforge.problems.routing.metrics import Metric, from_coords, from_matrix


def with_demands(
    nodes: Instance, demands: Numbers, capacity: Numbers, depot: int, names: Sequence[str | int]
) -> Instance:
    """Moves the depot to the front of the data. Notes stay in file order, and `names` serve the messages."""
    demands.bounded("a demand", 0)
    positions, limit = np.arange(len(demands.values)), capacity.values[0]
    demands.refuse(
        (positions == depot) & (demands.values > 0), lambda _, text: f"the depot's demand is {text}, but must be 0"
    )
    demands.refuse(
        demands.values > limit,
        lambda at, text: f"customer {names[at]} needs {text}, more than the vehicle capacity of {plain(limit)}",
    )
    (whole_demands, whole_capacity), _ = as_integers([demands, capacity])
    order, data = np.append(depot, np.delete(positions, depot)), nodes.data
    if data["metric"] == Metric.EXPLICIT:
        data = from_matrix(data["matrix"][np.ix_(order, order)])
    else:
        data = from_coords(data["coords"][order], data["metric"])
    data |= {"demands": whole_demands[order], "capacity": int(whole_capacity[0])}
    return Instance(nodes.name, data, nodes.notes | {"depot": depot})
