"""CVRP instances from a CVRPLIB file, a CSV file of points with demands, or arrays."""

from pathlib import Path

import numpy as np

from heurforge.problems.base import Array, Arrays, Data, Instance, ReadOptions
from heurforge.problems.cvrp.depot import with_demands
from heurforge.problems.files import limits
from heurforge.problems.files.arguments import argument, positive_argument
from heurforge.problems.files.source import Numbers, Source, quoted
from heurforge.problems.files.table import Header
from heurforge.problems.routing import points, tsplib
from heurforge.problems.routing.arrays import nodes_of
from heurforge.problems.routing.formats import has_demands, require_routing_file, routing_file
from heurforge.problems.routing.metrics import node_count
from heurforge.problems.routing.sections import Sections


def recognises(source: Source) -> bool:
    file = routing_file(source)
    return file is not None and has_demands(file)


def read(path: Path, options: ReadOptions) -> list[Instance]:
    file = require_routing_file(Source(path, options.encoding), "a cvrp file")
    return [_from_cvrplib(file, options) if isinstance(file, Sections) else _from_table(file, options)]


def from_arrays(arrays: Arrays) -> Data:
    """The first node is the depot."""
    nodes = Instance("", nodes_of(arrays))
    n = node_count(nodes.data)
    return with_demands(nodes, argument(arrays, "demands", n), positive_argument(arrays, "capacity"), 0, range(n)).data


def _from_cvrplib(file: Sections, options: ReadOptions) -> Instance:
    if not has_demands(file):
        raise file.source.error(tsplib.type_line(file), "this is a tsp instance, not cvrp. Use --problem tsp")
    nodes, ids = tsplib.read_nodes(file, options, id_section="DEMAND_SECTION")
    demands = tsplib.by_id(file, "DEMAND_SECTION", ids, 1)[:, 0]
    return with_demands(nodes, demands, _stated_capacity(file, options), _stated_depot(file, ids), ids.tolist())


def _stated_capacity(file: Sections, options: ReadOptions) -> Numbers:
    words = file.words("CAPACITY")
    capacity = words.numbers(1, "CAPACITY").bounded("CAPACITY", 0)
    words.finish("the capacity")
    capacity.refuse(capacity.values == 0, lambda *_: "CAPACITY must be above 0")
    if options.capacity is not None:
        differs = capacity.values != options.capacity
        capacity.refuse(differs, lambda _, text: f"the file sets the capacity to {text}. Leave out --capacity")
    return capacity


def _stated_depot(file: Sections, ids: Array) -> int:
    """The depot's position: the first, unless the file says otherwise."""
    if "DEPOT_SECTION" not in file:
        return 0
    words = file.words("DEPOT_SECTION")
    listed = words.numbers(words.left, "DEPOT_SECTION")
    depots = listed[listed.values != -1]
    if not len(depots.values):
        raise file.source.error(words.first_line, "DEPOT_SECTION names no depot")
    depots.refuse(np.arange(len(depots.values)) > 0, lambda *_: "several depots are not supported")
    depots.refuse(~np.isin(depots.values, ids), lambda _, text: f"the depot is node {text}, which does not exist")
    return int((ids == depots.values[0]).argmax())


def _from_table(header: Header, options: ReadOptions) -> Instance:
    points.refuse_constraints(header)
    points.require_demands(header)
    nodes, columns = points.read_nodes(header, ["demand"])
    demands, capacity = columns[:, 0], _given_capacity(header, options)
    labels = nodes.notes.get("labels", [])
    depot = _likely_depot(demands, labels)
    demands.values[depot] = np.nan_to_num(demands.values[depot])
    demands.refuse(np.isnan(demands.values), lambda *_: "demand is missing")
    names = [quoted(label) for label in labels] if labels else range(len(demands.values))
    return with_demands(nodes, demands, capacity, depot, names)


def _given_capacity(header: Header, options: ReadOptions) -> Numbers:
    if options.capacity is None or not 0 < options.capacity <= limits.MAGNITUDE:
        raise header.source.error(
            header.line,
            f"demands need a vehicle capacity above 0 and up to {limits.MAGNITUDE:,}. "
            "Give --capacity, or use --problem tsp for a single tour",
        )
    return Numbers(header.source, np.array([float(options.capacity)]), np.array([header.line]))


def _likely_depot(demands: Numbers, labels: list[str]) -> int:
    """Among the rows without demand: the one named as a depot, else the first row, else the only one."""
    no_demand = np.nan_to_num(demands.values) == 0
    named = np.zeros_like(no_demand)
    if labels:
        named = no_demand & np.array(["depot" in label.casefold() for label in labels])
    demands.refuse(named & (named.cumsum() > 1), lambda *_: "several depots are not supported")
    if named.any():
        return int(named.argmax())
    if not no_demand[0] and no_demand.sum() != 1:
        raise demands.source.error(demands.lines[0], "no row is clearly the depot. Put it first, with a demand of 0")
    return int(no_demand.argmax())
