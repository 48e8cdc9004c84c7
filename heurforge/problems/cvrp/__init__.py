"""The capacitated vehicle routing problem, with one depot and as many vehicles as needed."""

import math

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Array, ArrayForm, Data, Detection, Instance, Picture, Problem
from heurforge.problems.checks import require_each_once, whole_numbers
from heurforge.problems.cvrp import reading, solutions
from heurforge.problems.cvrp.generate import DISTRIBUTIONS, dummies
from heurforge.problems.features import log_ratio, variation
from heurforge.problems.routing import metrics, picture, points
from heurforge.problems.routing.ordering import visiting_order
from heurforge.problems.routing.profile import spatial_profile

DESCRIPTION = f"""\
The capacitated vehicle routing problem: serve each customer 1..n-1 once, by routes that start and end at the depot, \
node 0. The demands on a route may not exceed the capacity. Any number of routes is allowed.
An instance has these keys:
- `demands`: int64 array (n,), each from 0 to the capacity; the depot's is 0.
- `capacity`: int.
{metrics.DESCRIPTION}
A solution is one 1-D int array of all customers in visiting order, with a 0 between routes, such as [3, 1, 0, 2, 4]. \
Leading, trailing and repeated zeros are allowed. The objective is the routes' total length, to be minimised."""


def check(data: Data, solution: Array) -> float:
    n = metrics.node_count(data)
    walk = np.append(0, whole_numbers(solution, below=n))
    require_each_once(walk, first=1, below=n, noun="customer")
    starts = np.flatnonzero(walk == 0)
    loads = np.add.reduceat(data["demands"][walk], starts)
    if loads.max() > data["capacity"]:
        raise Infeasible(
            f"the route that starts with customer {walk[starts[loads.argmax()] + 1]} carries {loads.max()}, "
            f"more than the capacity of {data['capacity']}"
        )
    return metrics.cycle_length(data, walk)


def initial(data: Data) -> Array:
    """Follows `visiting_order`, and returns to the depot whenever the next customer does not fit."""
    order, demands = visiting_order(data), data["demands"].tolist()
    walk, load = [], 0
    for customer in np.roll(order, -order.argmin())[1:].tolist():
        if load + demands[customer] > data["capacity"]:
            walk.append(0)
            load = 0
        walk.append(customer)
        load += demands[customer]
    return np.array([0, *walk, 0], np.int64)


def routes(solution: Array) -> list[Array]:
    """The routes that serve someone, without the depot."""
    walk = np.append(0, solution).astype(np.int64)
    return [part[1:] for part in np.split(walk, np.flatnonzero(walk == 0)) if len(part) > 1]


def present(instance: Instance, solution: Array) -> list[list[int]]:
    """Routes of file positions: the customers that the file lists before its depot move back by one."""
    depot = instance.notes.get("depot", 0)
    return [np.where(route <= depot, route - 1, route).tolist() for route in routes(solution)]


def profile(data: Data) -> dict[str, float]:
    n, demands = metrics.node_count(data), data["demands"][1:]
    nodes = np.arange(n)
    from_depot = metrics.distances(data, np.zeros_like(nodes), nodes)[1:]
    vehicles = max(1.0, demands.sum() / max(1, data["capacity"]))
    return spatial_profile(data) | {
        "log_route_stops": math.log(max(1, n - 1) / vehicles),
        "demand_cv": variation(demands),
        "depot_remoteness": log_ratio(from_depot.mean(), from_depot.std(), 20) if n > 1 else 0.0,
    }


PROBLEM = Problem(
    name="cvrp",
    description=DESCRIPTION,
    check=check,
    initial=initial,
    size=metrics.node_count,
    present=present,
    read=reading.read,
    detection=Detection(reading.recognises, points.ADVICE),
    arrays=ArrayForm((("coords", "demands", "capacity"), ("matrix", "demands", "capacity")), reading.from_arrays),
    labels=solutions.labels,
    table=solutions.table,
    picture=Picture(solutions.draw, picture.lacks),
    writers={".sol": solutions.write_routes},
    read_solution=solutions.read_routes,
    profile=profile,
    distributions=DISTRIBUTIONS,
    dummies=dummies,
    fixed_types=True,
    toolkit="cvrp",
    backbone="aco",
)
