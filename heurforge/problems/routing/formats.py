"""Tells a TSPLIB file from a CSV file of points by its content."""

from heurforge.problems.files.source import Source
from heurforge.problems.files.table import Header
from heurforge.problems.routing import points, tsplib
from heurforge.problems.routing.sections import Sections, has_sections

RoutingFile = Sections | Header


def routing_file(source: Source) -> RoutingFile | None:
    return Sections(source) if has_sections(source) else points.points_header(source)


def require_routing_file(source: Source, wanted: str) -> RoutingFile:
    """`wanted` is what the error calls the file, such as "a tsp file"."""
    file = routing_file(source)
    if file is None:
        raise source.error(1, f"this is not {wanted}. A TSPLIB file needs a DIMENSION line. {points.ADVICE}")
    return file


def has_demands(file: RoutingFile) -> bool:
    return tsplib.has_demands(file) if isinstance(file, Sections) else "demand" in file.columns
