"""Draws nodes as SVG, with the lines that a problem puts between them."""

import colorsys
from collections.abc import Callable
from html import escape

import numpy as np

from heurforge.problems.base import Array, Instance
from heurforge.problems.routing.metrics import Metric, flat_points
from heurforge.problems.routing.visits import file_order

_SIDE, _MARGIN, _HEADING, _NARROWEST = 880, 60, 50, 560
_MOST_LABELS = 60
INK, _MUTED = "#1f2933", "#616e7c"


def lacks(instance: Instance) -> str | None:
    only_a_matrix = instance.data["metric"] == Metric.EXPLICIT and "display" not in instance.notes
    return "coordinates" if only_a_matrix else None


def draw(instance: Instance, counts: str, objective: float, shapes: Callable[[Array, float], list[str]]) -> str:
    """`counts` starts the caption. `shapes` gets the nodes' pixels in file order and a dot's radius, and gives SVG."""
    points, width, height = _layout(instance)
    radius = float(np.clip(40 / len(points) ** 0.5, 0.5, 4.5))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        f'font-family="system-ui, sans-serif" fill="{INK}" stroke-linejoin="round" stroke-linecap="round">',
        f"<title>{_text(instance.name)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="24" y="36" font-size="20" font-weight="600">{_text(instance.name)}</text>',
        f'<text x="24" y="58" font-size="14" fill="{_MUTED}">{counts} · length {_length(instance, objective)}</text>',
        *shapes(points, radius),
    ]
    if len(points) <= _MOST_LABELS:
        parts += _labels(points, instance.notes.get("labels", []), width)
    return "\n".join([*parts, "</svg>\n"])


def _layout(instance: Instance) -> tuple[Array, int, int]:
    """The points in pixels, north up, and the picture's width and height."""
    display = instance.notes.get("display")
    points = np.array(display) if display else file_order(instance, flat_points(instance.data))[:, :2]
    points = points * np.array([1, -1])
    points -= points.min(axis=0)
    points = points / (points.max() or 1.0) * _SIDE
    across, down = points.max(axis=0)
    width = max(_NARROWEST, round(across) + 2 * _MARGIN)
    return points + np.array([(width - across) / 2, _MARGIN + _HEADING]), width, round(down) + 2 * _MARGIN + _HEADING


def _labels(points: Array, labels: list[str], width: int) -> list[str]:
    """Each is on the side of its point that faces the middle, so that it stays inside the picture."""
    texts = []
    for (x, y), label in zip(points, labels, strict=False):
        shift, anchor = (8, "start") if x < width / 2 else (-8, "end")
        texts.append(f'<text x="{x + shift:.1f}" y="{y - 8:.1f}" text-anchor="{anchor}">{_text(label)}</text>')
    return ['<g font-size="12" stroke="white" stroke-width="3" paint-order="stroke">', *texts, "</g>"]


def _length(instance: Instance, objective: float) -> str:
    digits = f"{objective:,.3f}".rstrip("0").rstrip(".")
    return f"{digits} km" if instance.data["metric"] in (Metric.GEO, Metric.GREAT_CIRCLE) else digits


def stroke(colour: str, radius: float) -> str:
    """The attributes of a line between dots of this radius."""
    return f'fill="none" stroke="{colour}" stroke-width="{max(0.6, radius / 2):.1f}"'


def dots(points: Array, colour: str, radius: float) -> str:
    circles = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/>' for x, y in points)
    return f'<g fill="{colour}">{circles}</g>'


def colour(number: int) -> str:
    """Hues a golden angle apart, so that any number of routes differ from their neighbours."""
    channels = colorsys.hls_to_rgb((0.6 + number * 0.382) % 1, 0.42, 0.7)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def path(points: Array) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _text(text: str) -> str:
    """XML has no way to write control characters."""
    return escape("".join(letter if letter.isprintable() else " " for letter in text[:48]))
