"""A tour as labels, a table, a picture or a TSPLIB .tour file."""

from pathlib import Path

import numpy as np

from heurforge.problems.base import Array, Instance, Rows
from heurforge.problems.files.source import Source, plain
from heurforge.problems.routing import picture
from heurforge.problems.routing.sections import Sections, has_sections
from heurforge.problems.routing.visits import node_ids, visit_table


def labels(instance: Instance, tour: list[int]) -> list[str] | None:
    names = instance.notes.get("labels")
    return None if names is None else [names[node] for node in tour]


def table(instance: Instance, tour: list[int]) -> Rows:
    return visit_table(instance, [tour])


def draw(instance: Instance, tour: list[int], objective: float) -> str:
    def shapes(points: Array, radius: float) -> list[str]:
        line = f'<polygon points="{picture.path(points[tour])}" {picture.stroke(picture.colour(0), radius)}/>'
        return [line, picture.dots(points[tour], picture.INK, radius)]

    return picture.draw(instance, f"nodes {len(tour):,}", objective, shapes)


def write_tour(instance: Instance, tour: list[int], objective: float) -> str:
    ids, name = node_ids(instance), " ".join(instance.name.split())
    head = f"NAME : {name}\nCOMMENT : Length {plain(objective)}\nTYPE : TOUR\nDIMENSION : {len(tour)}\nTOUR_SECTION\n"
    return head + "".join(f"{ids[node]}\n" for node in tour) + "-1\nEOF\n"


def read_tour(path: Path, instance: Instance) -> tuple[Array, None]:
    """The first tour of a TSPLIB .tour file, as positions. It is not yet checked, and the file states no length."""
    source = Source(path)
    if not has_sections(source):
        raise source.error(1, "this is not a .tour file: it has no TOUR_SECTION")
    words = Sections(source).words("TOUR_SECTION")
    listed = words.numbers(words.left, "TOUR_SECTION")
    ends = np.flatnonzero(listed.values == -1)
    tour = listed[: ends[0]] if len(ends) else listed
    positions = {node: position for position, node in enumerate(node_ids(instance))}
    found = np.array([positions.get(node, -1) for node in tour.values.tolist()], np.int64)
    tour.refuse(found < 0, lambda _, text: f"the instance has no node {text}")
    return found, None
