"""The peers. Each returns its objective, as our checker scores it, and its seconds, without the making of its input.

They are imported on use: they are optional, and their memory would count against ours.
"""

import time
import warnings
from typing import Any

import numpy as np

from heurforge.problems.base import Array, Data
from heurforge.problems.registry import builtin
from heurforge.problems.routing import metrics


def _whole_distances(data: Data) -> Array:
    n = metrics.node_count(data)
    rows, columns = np.divmod(np.arange(n * n), n)
    return metrics.distances(data, rows, columns).reshape(n, n).astype(np.int64)


def lkh(data: Data) -> tuple[float, float]:
    """One run of LKH, on the distance matrix: elkai takes coordinates for EUC_2D alone."""
    import elkai  # type: ignore[import-untyped]

    cities = elkai.DistanceMatrix(_whole_distances(data).tolist())
    started = time.perf_counter()
    tour = cities.solve_tsp(runs=1)
    seconds = time.perf_counter() - started
    return builtin("tsp").check(data, np.array(tour[:-1])), seconds


def pyvrp(data: Data, time_limit: float) -> tuple[float, float]:
    """PyVRP's default search with a free fleet. Its clock starts after its neighbour lists and first solution."""
    import pyvrp as vrp
    from pyvrp.stop import MaxRuntime

    distances: Any = _whole_distances(data)  # PyVRP annotates its matrices with an invalid shape type
    demands = data["demands"].tolist()
    model = vrp.ProblemData(
        locations=[vrp.Location(x, y) for x, y in data["coords"]],
        clients=[vrp.Client(location=node, delivery=[demands[node]]) for node in range(1, len(demands))],
        depots=[vrp.Depot(location=0)],
        vehicle_types=[vrp.VehicleType(len(demands) - 1, capacity=[data["capacity"]])],
        distance_matrices=[distances],
        duration_matrices=[np.zeros_like(distances)],
    )
    started = time.perf_counter()
    best = vrp.solve(model, MaxRuntime(time_limit), seed=0, collect_stats=False).best
    seconds = time.perf_counter() - started
    walk = [stop.idx + 1 if stop.is_client() else 0 for route in best.routes() for stop in route]
    return builtin("cvrp").check(data, np.array(walk)), seconds


def highs(data: Data, time_limit: float) -> tuple[float, float]:
    """HiGHS on one thread, which stops early only on a proof of optimality."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    knapsacks = LinearConstraint(data["weights"], ub=data["capacities"])
    options = {"time_limit": time_limit, "mip_rel_gap": 0.0, "threads": 1}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unrecognized options")  # scipy hands `threads` on to HiGHS as it is
        started = time.perf_counter()
        found = milp(-data["profits"], integrality=1, bounds=Bounds(0, 1), constraints=knapsacks, options=options)
        seconds = time.perf_counter() - started
    chosen = np.zeros(len(data["profits"])) if found.x is None else np.round(found.x)
    return builtin("mkp").check(data, chosen.astype(np.int64)), seconds
