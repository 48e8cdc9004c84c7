"""Knapsack instances from OR-Library's files (Beasley, 1990), or from arrays."""

import re
from pathlib import Path

import numpy as np

from heurforge.problems.base import Arrays, Data, Instance, ReadOptions
from heurforge.problems.files import limits
from heurforge.problems.files.arguments import argument, up_to
from heurforge.problems.files.source import Numbers, Source, as_integers
from heurforge.problems.files.words import Words, is_number


def recognises(source: Source) -> bool:
    """Told from the shape of the first lines, so that a damaged file still reaches the reader that can say why."""
    rows = [line.split(maxsplit=3) for line in source.first_lines(2)]
    if not is_number(rows[0][0]):
        return False
    if [len(row) for row in rows] == [1, 3] and is_number(rows[1][0]):
        return True
    return _is_lone_instance(Words(source))


def read_knapsacks(path: Path, options: ReadOptions) -> list[Instance]:
    """A count of instances in the mknap1 layout, or a lone instance in that or the mknap2 layout."""
    words = Words(Source(path, options.encoding))
    if _is_lone_instance(words):
        return [Instance(path.stem, _mknap2(words) if _is_mknap2(words) else _mknap1(words))]
    count = words.count("the number of instances", limits.INSTANCES)
    found = [_mknap1(words) for _ in range(count)]
    words.finish("the last instance that the file announces")
    if count == 1:
        return [Instance(path.stem, found[0])]
    chu_beasley = re.fullmatch(r"mknapcb\d", path.stem)  # known in the literature as m.n-ii
    sets = ["{}.{}".format(*data["weights"].shape) if chu_beasley else path.stem for data in found]
    return [Instance(f"{sets[at]}-{at:02}", data) for at, data in enumerate(found)]


def _is_lone_instance(words: Words) -> bool:
    head = words.peek(2)
    if len(head) < 2 or not all(map(is_number, head)) or words.per_line[words.line - 1] == 1:
        return False
    n, m = map(float, head)
    return words.left == 3 + n + m * n + m


def _is_mknap2(words: Words) -> bool:
    """A lone instance has as many numbers in one layout as in the other, so only its line breaks can tell."""
    first, second = map(float, words.peek(2))
    breaks = set(np.cumsum(words.per_line).tolist())  # how many numbers come before each line break
    if 3 in breaks and 2 not in breaks:
        return False
    fits_mknap1 = breaks >= {3, 3 + first, 3 + first + first * second}
    fits_mknap2 = breaks >= {2, 2 + second, 2 + second + first, words.left - 1}
    if fits_mknap1 == fits_mknap2:
        raise words.source.error(
            words.line,
            "the numbers fit both of OR-Library's knapsack layouts. "
            "For mknap1 (items, constraints, a value, profits, weights, capacities), "
            "put the first three numbers alone on the first line. "
            "For mknap2 (constraints, items, profits, capacities, weights, optimum), "
            "write five lines: the first two numbers, the profits, the capacities, the weights and the optimum",
        )
    return fits_mknap2


def _mknap1(words: Words) -> Data:
    n = words.count("the number of items", limits.ITEMS)
    m = words.count("the number of constraints", limits.CONSTRAINTS)
    words.numbers(1, "the best known value")
    profits = words.numbers(n, "the profits").bounded("a profit", 0)
    weights = words.numbers(m * n, "the weights").bounded("a weight", 0)
    capacities = words.numbers(m, "the capacities").bounded("a capacity", 0)
    return _data(profits, weights.reshape(m, n), capacities)


def _mknap2(words: Words) -> Data:
    m = words.count("the number of constraints", limits.CONSTRAINTS)
    n = words.count("the number of items", limits.ITEMS)
    profits = words.numbers(n, "the profits").bounded("a profit", 0)
    capacities = words.numbers(m, "the capacities").bounded("a capacity", 0)
    weights = words.numbers(m * n, "the weights").bounded("a weight", 0)
    words.numbers(1, "the optimum")
    return _data(profits, weights.reshape(m, n), capacities)


def from_arrays(arrays: Arrays) -> Data:
    profits = argument(arrays, "profits", up_to(limits.ITEMS))
    weights = argument(arrays, "weights", up_to(limits.CONSTRAINTS), len(profits.values))
    return _data(profits, weights, argument(arrays, "capacities", len(weights.values)))


def _data(profits: Numbers, weights: Numbers, capacities: Numbers) -> Data:
    (whole_profits,), scale = as_integers([profits])
    (whole_weights, whole_capacities), _ = as_integers([weights, capacities])
    return {
        "profits": whole_profits,
        "weights": np.ascontiguousarray(whole_weights),
        "capacities": whole_capacities,
        "profit_scale": scale,
    }
