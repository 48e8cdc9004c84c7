"""The nodes and distances of a TSPLIB (Reinelt, 1991) or CVRPLIB file."""

import math
from typing import Any

import numpy as np

from heurforge.problems.base import Array, Data, Instance, ReadOptions
from heurforge.problems.files import limits
from heurforge.problems.files.source import Numbers, plain, quoted
from heurforge.problems.routing.metrics import Metric, from_coords, from_matrix
from heurforge.problems.routing.sections import Sections

_TSPLIB_PI = 3.141592
_METRICS = {
    "EUC_2D": Metric.ROUNDED,
    "EUC_3D": Metric.ROUNDED,
    "CEIL_2D": Metric.CEILING,
    "CEIL_3D": Metric.CEILING,
    "MAN_2D": Metric.MANHATTAN,
    "MAN_3D": Metric.MANHATTAN,
    "MAX_2D": Metric.MAXIMUM,
    "MAX_3D": Metric.MAXIMUM,
    "ATT": Metric.ATT,
    "GEO": Metric.GEO,
    "EXPLICIT": Metric.EXPLICIT,
}
_LAYOUTS = (
    "FULL_MATRIX",
    "UPPER_ROW",
    "UPPER_COL",
    "UPPER_DIAG_ROW",
    "UPPER_DIAG_COL",
    "LOWER_ROW",
    "LOWER_COL",
    "LOWER_DIAG_ROW",
    "LOWER_DIAG_COL",
)
_OTHER_TYPES = {
    "ATSP": "asymmetric distances (ATSP) are not supported",
    "ACVRP": "asymmetric distances (ACVRP) are not supported",
    "DCVRP": "route-length limits (DCVRP) are not supported",
    "MDVRP": "several depots (MDVRP) are not supported",
    "TOUR": "this is a tour, not an instance",
}


def has_demands(file: Sections) -> bool:
    """Raises if the file's TYPE is one that is not supported."""
    kind = file.word("TYPE") if "TYPE" in file else "TSP"
    if kind not in ("TSP", "CVRP"):
        cause = _OTHER_TYPES.get(kind, f"the type {quoted(kind)} is not supported, only TSP and CVRP")
        if kind.endswith("TW"):
            cause = f"time windows (type {quoted(kind)}) are not supported"
        raise file.source.error(file.line("TYPE"), cause)
    return kind == "CVRP" or "DEMAND_SECTION" in file or "CAPACITY" in file


def type_line(file: Sections) -> int:
    return file.line("TYPE") if "TYPE" in file else 1


def read_nodes(file: Sections, options: ReadOptions, *, id_section: str | None = None) -> tuple[Instance, Array]:
    """The nodes and their ids. A matrix has no ids: they come from `id_section`, or else count from 1."""
    metric = _METRICS[_choice(file, "EDGE_WEIGHT_TYPE", tuple(_METRICS))]
    notes: dict[str, Any] = {}
    if metric is Metric.EXPLICIT:
        n = file.words("DIMENSION").count("the DIMENSION of a matrix", limits.MATRIX_NODES)
        data = _matrix(file, n)
        ids = np.sort(_table(file, id_section, n, 1)[0]) if id_section else np.arange(1, n + 1)
        if "DISPLAY_DATA_SECTION" in file:
            notes["display"] = by_id(file, "DISPLAY_DATA_SECTION", ids, 2).bounded("a coordinate").values.tolist()
    else:
        n = file.words("DIMENSION").count("DIMENSION", limits.NODES)
        ids, coords = _table(file, "NODE_COORD_SECTION", n, 3 if file.word("EDGE_WEIGHT_TYPE").endswith("3D") else 2)
        data = _points(file, coords, Metric.EXACT if options.exact_distances else metric)
    if (ids != np.arange(1, n + 1)).any():
        notes["ids"] = ids.tolist()
    return Instance(file.source.path.stem, data, notes), ids


def _choice(file: Sections, key: str, choices: tuple[str, ...]) -> str:
    word = file.word(key)
    if word not in choices:
        raise file.source.error(file.line(key), f"{key} {quoted(word)} is not supported, only {', '.join(choices)}")
    return word


def _table(file: Sections, key: str, n: int, width: int) -> tuple[Array, Numbers]:
    """The ids and the values of a section with a row for each node."""
    words = file.words(key)
    if words.left != n * (width + 1):
        odd = np.flatnonzero((words.per_line != 0) & (words.per_line != width + 1))
        if len(odd):
            cause = f"a row of {key} needs an id and {width} more, but this one has {words.per_line[odd[0]]} in all"
            raise file.source.error(words.first_line + odd[0], cause)
        raise file.source.error(file.line(key), f"{key} has {words.left // (width + 1)} rows, but DIMENSION is {n}")
    rows = words.numbers(words.left, key).reshape(n, width + 1)
    ids = rows[:, 0].whole("a node's id", 0, limits.MAGNITUDE)
    order = np.argsort(ids, kind="stable")
    rows[:, 0][order[1:]].refuse(np.diff(ids[order]) == 0, lambda _, text: f"node {text} is listed twice in {key}")
    return ids, rows[:, 1:]


def by_id(file: Sections, key: str, ids: Array, width: int) -> Numbers:
    """A section's values, in the order of `ids`."""
    own_ids, values = _table(file, key, len(ids), width)
    values[:, 0].refuse(~np.isin(own_ids, ids), lambda at, _: f"{key} lists node {own_ids[at]}, which does not exist")
    order = np.argsort(own_ids)
    return values[order[np.searchsorted(own_ids[order], ids)]]


def _points(file: Sections, coords: Numbers, metric: Metric) -> Data:
    if "EDGE_WEIGHT_SECTION" in file:
        cause = "there is a matrix, but EDGE_WEIGHT_TYPE is not EXPLICIT. Change the type, or remove the matrix"
        raise file.source.error(file.line("EDGE_WEIGHT_SECTION"), cause)
    points = coords.bounded("a coordinate").values
    if metric is Metric.GEO:  # DDD.MM: whole degrees, then minutes
        degrees = np.trunc(points)
        return from_coords(_TSPLIB_PI * (degrees + 5.0 * (points - degrees) / 3.0) / 180.0, metric)
    span = np.ptp(points, axis=0).max()
    if metric is not Metric.EXACT and (points % 1).any() and 0 < span <= max(1, math.sqrt(len(points)) / 2):
        raise file.source.error(
            file.line("EDGE_WEIGHT_TYPE"),
            f"{file.word('EDGE_WEIGHT_TYPE')} rounds distances to whole numbers, but the coordinates span only "
            f"{span:.3g}, so rounding would erase the geometry. Use --exact-distances, or scale the coordinates up",
        )
    return from_coords(points, metric)


def _matrix(file: Sections, n: int) -> Data:
    layout, words = _choice(file, "EDGE_WEIGHT_FORMAT", _LAYOUTS), file.words("EDGE_WEIGHT_SECTION")
    count = n * n if layout == "FULL_MATRIX" else n * (n + 1 if "DIAG" in layout else n - 1) // 2
    if words.left != count:
        cause = f"the matrix has {words.left:,} numbers, but {layout} with DIMENSION {n} needs {count:,}"
        raise file.source.error(words.first_line, cause)
    weights = words.numbers(count, "the matrix").bounded("a distance", 0)
    if layout == "FULL_MATRIX":
        matrix = weights.values.reshape(n, n)
        weights.refuse(
            matrix != matrix.T,
            lambda at, text: (
                f"asymmetric distances are not supported: row {at // n + 1}, column {at % n + 1} is {text}, "
                f"but the way back is {plain(matrix.T.flat[at])}"
            ),
        )
    else:
        matrix, lower = np.zeros((n, n)), np.tri(n, k=0 if "DIAG" in layout else -1, dtype=bool)
        lower_by_rows = layout.startswith("LOWER") == layout.endswith("ROW")  # the same numbers as upper by columns
        matrix[lower if lower_by_rows else lower.T] = weights.values
        matrix = matrix + matrix.T
    np.fill_diagonal(matrix, 0)
    return from_matrix(matrix)
