"""Reads starts from a table with the columns seed, vx, vy and angle."""

import csv
import math
from pathlib import Path

import numpy as np

from heurforge.problems.base import Instance, ReadOptions
from heurforge.problems.files.source import Source, quoted

RANGES = {"seed": (0, 2**31), "vx": (-20, 20), "vy": (-20, 20), "angle": (-3.2, 3.2)}
COLUMNS = tuple(RANGES)
MAX_STARTS = MAX_LINE = 10_000


def read_starts(path: Path, options: ReadOptions) -> list[Instance]:
    source = Source(path, options.encoding)
    lines = [(number, line) for number, line in enumerate(source.lines, 1) if line.strip(" \t,;")] or [(1, "")]
    (first, head), *rows = lines
    separator = next((mark for mark in ";\t," if mark in head.strip()), " ")
    names = _cells(head.lower(), separator)
    if any(names.count(name) != 1 for name in COLUMNS):
        raise source.error(first, f"the first line must name the columns {', '.join(COLUMNS)}, not {quoted(head)}")
    if not 0 < len(rows) <= MAX_STARTS:
        raise source.error(first, f"there are {len(rows):,} starts, but there must be from 1 to {MAX_STARTS:,}")
    instances, last_column = [], max(names.index(name) for name in COLUMNS)
    for index, (number, line) in enumerate(rows):
        cells = _cells(line, separator)
        if not last_column < len(cells) <= len(names):
            raise source.error(number, f"there are {len(cells)} values for {len(names)} columns")
        row = {name: _value(source, number, name, cells[names.index(name)]) for name in COLUMNS}
        data = {"seed": int(row["seed"]), "start": np.array([row[name] for name in COLUMNS[1:]])}
        instances.append(Instance(path.stem if len(rows) == 1 else f"{path.stem}-{index}", data))
    return instances


def _cells(line: str, separator: str) -> list[str]:
    cells = (
        line.split() if separator == " " else next(csv.reader([line[:MAX_LINE].rstrip(" \t,;")], delimiter=separator))
    )
    return [cell.strip() for cell in cells]


def _value(source: Source, line: int, name: str, cell: str) -> float:
    try:
        value = float(cell.replace(",", ".") if name != "seed" else cell)
    except ValueError:
        value = math.nan
    low, high = RANGES[name]
    if not low <= value <= high or (name == "seed" and value % 1):
        kind = "whole number" if name == "seed" else "number"
        raise source.error(line, f"{name} is {quoted(cell)}, but must be a {kind} from {low:,} to {high:,}")
    return value
