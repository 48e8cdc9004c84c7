"""TSP instances from a TSPLIB file or a CSV file of points."""

from pathlib import Path

from heurforge.problems.base import Instance, ReadOptions
from heurforge.problems.files.source import Source
from heurforge.problems.routing import points, tsplib
from heurforge.problems.routing.formats import has_demands, require_routing_file, routing_file
from heurforge.problems.routing.sections import Sections


def recognises(source: Source) -> bool:
    file = routing_file(source)
    return file is not None and not has_demands(file)


def read(path: Path, options: ReadOptions) -> list[Instance]:
    """A CSV file's demands are ignored, so that its stops can be solved as one tour."""
    source = Source(path, options.encoding)
    file = require_routing_file(source, "a tsp file")
    if isinstance(file, Sections):
        if has_demands(file):
            raise source.error(tsplib.type_line(file), "this is a cvrp instance, not tsp. Use --problem cvrp")
        nodes, _ = tsplib.read_nodes(file, options)
        return [nodes]
    points.refuse_constraints(file)
    if options.capacity is not None:
        points.require_demands(file)
    nodes, _ = points.read_nodes(file)
    return [nodes]
