"""Draws a comparison's convergence curves as SVG: one panel for all instances, and one for each group."""

import math
from typing import Any

from heurforge.evaluation.trajectory import GAP_FLOOR

WIDTH, HEIGHT, COLUMNS = 360, 250, 3
LEFT, RIGHT, TOP, BOTTOM = 62, 340, 30, 210
COLOURS = {"a": "#64748b", "b": "#c2410c"}


def plot(report: dict[str, Any]) -> str:
    panels = {"All instances": report} | {f"Group {group}": part for group, part in report["groups"].items()}
    width, height = WIDTH * COLUMNS, 40 + HEIGHT * math.ceil(len(panels) / COLUMNS)
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    parts.append(f'<text x="{LEFT}" y="24">Mean gap over time</text>')
    for x, (side, colour) in zip((WIDTH + LEFT, WIDTH + 200), COLOURS.items(), strict=True):
        parts.append(f'<text x="{x}" y="24" fill="{colour}">{side.upper()}: {report["solvers"][side]}</text>')
    for index, (title, part) in enumerate(panels.items()):
        row, column = divmod(index, COLUMNS)
        body = _panel(f"{title}: {part['verdict']}, {part['runs']} runs", part["convergence"])
        parts.append(f'<g transform="translate({column * WIDTH} {40 + row * HEIGHT})">{body}</g>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" '
    return head + 'font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"


def _panel(title: str, curves: dict[str, list[float]]) -> str:
    """Both axes are logarithmic, so gaps are cut off at the floor."""
    times = [math.log10(seconds) for seconds in curves["seconds"]]
    gaps = {side: [math.log10(max(gap, GAP_FLOOR)) for gap in curves[side]] for side in COLOURS}
    low = math.floor(min(map(min, gaps.values())))
    high = max(low + 1, math.ceil(max(map(max, gaps.values()))))

    def x(time: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (time - times[0]) / (times[-1] - times[0]), 1)

    def y(gap: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (gap - low) / (high - low), 1)

    parts = [f'<text x="{LEFT}" y="18" font-weight="bold">{title}</text>']
    for power in range(low, high + 1):
        parts.append(f'<path d="M{LEFT} {y(power)}H{RIGHT}" stroke="#e2e8f0"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y(power) + 4}" text-anchor="end">{100 * 10.0**power:g}%</text>')
    for power in range(round(times[0]), math.floor(times[-1]) + 1):
        parts.append(f'<path d="M{x(power)} {TOP}V{BOTTOM}" stroke="#e2e8f0"/>')
        parts.append(f'<text x="{x(power)}" y="{BOTTOM + 18}" text-anchor="middle">{10.0**power:g} s</text>')
    for side, colour in COLOURS.items():
        points = " ".join(f"{x(time)},{y(gap)}" for time, gap in zip(times, gaps[side], strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
    return "".join(parts)
