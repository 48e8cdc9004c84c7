"""Routes as labels, a table, a picture or a CVRPLIB .sol file."""

import re
from pathlib import Path

import numpy as np

from heurforge.problems.base import Array, Instance, Rows
from heurforge.problems.files.source import Source, plain
from heurforge.problems.files.words import Words
from heurforge.problems.routing import picture
from heurforge.problems.routing.metrics import node_count
from heurforge.problems.routing.visits import visit_table

_ROUTE = re.compile(r"\s*route\s*#?\s*\d+\s*:(.*)", re.IGNORECASE)
_COST = re.compile(r"\s*cost\b\s*:?(.*)", re.IGNORECASE)


def labels(instance: Instance, routes: list[list[int]]) -> list[list[str]] | None:
    names = instance.notes.get("labels")
    return None if names is None else [[names[node] for node in route] for route in routes]


def table(instance: Instance, routes: list[list[int]]) -> Rows:
    depot = instance.notes.get("depot", 0)
    return visit_table(instance, [[depot, *route, depot] for route in routes])


def draw(instance: Instance, routes: list[list[int]], objective: float) -> str:
    """Legs to and from the depot are faint, or they would hide the rest."""
    depot = instance.notes.get("depot", 0)

    def shapes(points: Array, radius: float) -> list[str]:
        parts = []
        for number, route in enumerate(routes):
            colour = picture.colour(number)
            stroke, legs = picture.stroke(colour, radius), picture.path(points[[route[0], depot, route[-1]]])
            parts.append(f'<polyline points="{legs}" {stroke} opacity="0.3" stroke-dasharray="4 5"/>')
            parts.append(f'<polyline points="{picture.path(points[route])}" {stroke}/>')
            parts.append(picture.dots(points[route], colour, radius))
        x, y = points[depot]
        parts.append(f'<rect x="{x - 7:.1f}" y="{y - 7:.1f}" width="14" height="14" rx="2" stroke="white"/>')
        return parts

    counts = f"customers {node_count(instance.data) - 1:,} · routes {len(routes):,}"
    return picture.draw(instance, counts, objective, shapes)


def write_routes(instance: Instance, routes: list[list[int]], objective: float) -> str:
    lines = [f"Route #{number}: {' '.join(map(str, route))}\n" for number, route in enumerate(routes, 1)]
    return "".join(lines) + f"Cost {plain(objective)}\n"


def read_routes(path: Path, instance: Instance) -> tuple[Array, float | None]:
    """The solution in a CVRPLIB .sol file, not yet checked, and the cost that the file states."""
    source, depot, last = Source(path), instance.notes.get("depot", 0), node_count(instance.data) - 1
    walk, cost = [], None
    for line, text in enumerate(source.lines, 1):
        if match := _ROUTE.match(text):
            words = Words(source, [match[1]], line)
            stops = words.numbers(words.left, "the route").whole("a customer", 0, last)
            nodes = np.where(stops < depot, stops + 1, stops)  # the instance's data has the depot first
            walk += [0, *np.where(stops == depot, 0, nodes)]
        elif match := _COST.match(text):
            cost = float(Words(source, [match[1]], line).numbers(1, "the cost").values[0])
    if not walk and cost is None:
        raise source.error(1, "this is not a .sol file: it has no line such as 'Route #1: 3 1 2'")
    return np.array([*walk, 0], np.int64), cost
