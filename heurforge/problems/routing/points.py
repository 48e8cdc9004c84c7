"""The nodes of a CSV file of points."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from heurforge.problems.base import Data, Instance
from heurforge.problems.files.source import Numbers, Source, quoted
from heurforge.problems.files.table import Header, Table, find_header
from heurforge.problems.routing.metrics import Metric, from_coords

ADVICE = "A CSV file needs a header row with x and y, or latitude and longitude"
_PLANE, _GLOBE = ("x", "y"), ("latitude", "longitude")
_ROLES = {
    "x": ("x", "x coord", "xcoord", "x coordinate"),
    "y": ("y", "y coord", "ycoord", "y coordinate"),
    "z": ("z", "z coord", "zcoord", "z coordinate"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "name": ("name", "label", "city", "customer", "stop", "location", "place", "address", "id", "node"),
    "demand": ("demand", "demands", "quantity", "qty", "load"),
}
_UNSUPPORTED = {
    "time windows": r"\b(windows?|tw|ready|due|earliest|latest|deadline|(open|clos|start|end)\w* time)\b|^opens?$",
    "service times": r"^service( time| duration)?$",
    "pickups": r"^pick ?ups?$",
    "depot assignments": r"^(is )?depots?$",
    "route-length limits": r"^max\w* (route )?(distance|length|duration)$",
}


def _has_coordinates(roles: Collection[str]) -> bool:
    return any(all(axis in roles for axis in axes) for axes in (_PLANE, _GLOBE))


def points_header(source: Source) -> Header | None:
    return find_header(source, _ROLES, _has_coordinates)


def read_nodes(header: Header, extra: Sequence[str] = ()) -> tuple[Instance, Numbers]:
    """The nodes, and a column of numbers for each role in `extra`, with NaN for a blank cell."""
    axes, table = _axes(header), Table(header)
    numbers = table.numbers([*axes, *extra], optional=extra, small=_GLOBE)
    labels = table.texts("name") if "name" in header.columns else []
    data = _on_globe(numbers) if axes == _GLOBE else from_coords(numbers[:, : len(axes)].bounded("a coordinate").values)
    nodes = Instance(header.source.path.stem, data, {"labels": labels} if any(labels) else {})
    return nodes, numbers[:, len(axes) :]


def require_demands(header: Header) -> None:
    if "demand" not in header.columns:
        raise header.source.error(header.line, "routes with a capacity need a column called demand")


def refuse_constraints(header: Header) -> None:
    for title in header.titles:
        for feature, pattern in _UNSUPPORTED.items():
            if re.search(pattern, title):
                cause = f"{feature} (column {quoted(title)}) are not supported. Remove the column to solve without them"
                raise header.source.error(header.line, cause)


def _axes(header: Header) -> tuple[str, ...]:
    plane, globe = (all(axis in header.columns for axis in axes) for axes in (_PLANE, _GLOBE))
    if plane and globe:
        raise header.source.error(header.line, "there are both x, y and latitude, longitude. Remove one pair")
    if globe:
        return _GLOBE
    return (*_PLANE, "z") if "z" in header.columns else _PLANE


def _on_globe(numbers: Numbers) -> Data:
    numbers[:, 0].bounded("the latitude", -90, 90)
    numbers[:, 1].bounded("the longitude", -180, 360)
    return from_coords(np.radians(numbers.values[:, :2]), Metric.GREAT_CIRCLE)
