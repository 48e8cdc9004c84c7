"""Knapsack instances from OR-Library's files (Beasley, 1990), or from arrays."""

import re
from pathlib import Path

import numpy as np

from heurforge.problems.base import Arrays, Data, Instance, ReadOptions
from heurforge.problems.files import limits
from heurforge.problems.files.arguments import argument, up_to
from heurforge.problems.files.source import Source, as_integers
from heurforge.problems.files.words import Words, is_number


def recognises(source: Source) -> bool:
    """Told from the shape of the first lines, so that a damaged file still reaches the reader that can say why."""
    rows = [line.split(maxsplit=3) for line in source.first_lines(2)]
    if not is_number(rows[0][0]):
        return False
    if [len(row) for row in rows] == [1, 3] and is_number(rows[1][0]):
        return True
    return _is_lone_knapsack(Words(source))


def read_knapsacks(path: Path, options: ReadOptions) -> list[Instance]:
    """A count of instances, which a lone one may omit; then for each n, m, a value, profits, weights, capacities."""
    words = Words(Source(path))
    count = 1 if _is_lone_knapsack(words) else words.count("the number of instances", limits.INSTANCES)
    found = [_knapsack(words) for _ in range(count)]
    words.finish("the last instance that the file announces")
    if count == 1:
        return [Instance(path.stem, found[0])]
    chu_beasley = re.fullmatch(r"mknapcb\d", path.stem)  # known in the literature as m.n-ii
    sets = ["{}.{}".format(*data["weights"].shape) if chu_beasley else path.stem for data in found]
    return [Instance(f"{sets[at]}-{at:02}", data) for at, data in enumerate(found)]


def _is_lone_knapsack(words: Words) -> bool:
    head = words.peek(2)
    if len(head) < 2 or not all(map(is_number, head)) or words.per_line[words.line - 1] == 1:
        return False
    n, m = map(float, head)
    return words.left == 3 + n + m * n + m


def _knapsack(words: Words) -> Data:
    n = words.count("the number of items", limits.ITEMS)
    m = words.count("the number of constraints", limits.CONSTRAINTS)
    words.numbers(1, "the best known value")
    (profits,), scale = as_integers([words.numbers(n, "the profits").bounded("a profit", 0)])
    weights = words.numbers(m * n, "the weights").bounded("a weight", 0)
    (flat, capacities), _ = as_integers([weights, words.numbers(m, "the capacities").bounded("a capacity", 0)])
    return {"profits": profits, "weights": flat.reshape(m, n), "capacities": capacities, "profit_scale": scale}


def from_arrays(arrays: Arrays) -> Data:
    (profits,), scale = as_integers([argument(arrays, "profits", up_to(limits.ITEMS))])
    rows = argument(arrays, "weights", up_to(limits.CONSTRAINTS), len(profits))
    (weights, capacities), _ = as_integers([rows, argument(arrays, "capacities", len(rows.values))])
    weights = np.ascontiguousarray(weights)
    return {"profits": profits, "weights": weights, "capacities": capacities, "profit_scale": scale}
