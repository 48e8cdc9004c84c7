"""Online bin packing."""

import math

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Array, ArrayForm, Data, Detection, Instance, Online, Problem, Rows
from heurforge.problems.bpp.generate import DISTRIBUTIONS, dummies
from heurforge.problems.bpp.reading import from_arrays, read_bin_packing, recognises
from heurforge.problems.checks import whole_numbers
from heurforge.problems.features import deciles, variation

DESCRIPTION = """\
Online bin packing: items arrive one at a time, and each must be put in a bin, for good, before the next is shown. \
The sizes in a bin may not exceed the capacity. Every bin stays open to the end.
Before the first item a policy knows only these keys:
- `capacity`: int. It may be 100, or 10**9 and more, so a table indexed by size does not always fit in memory.
- `items`: int, the number of items that will arrive.
An observation is the item's size, an int from 0 to the capacity. A decision is a bin's index: bins count from 0 in \
the order in which they were opened, and the number of bins opened so far opens a new one. The objective is the \
number of bins used, to be minimised."""


def size(data: Data) -> int:
    return len(data["sizes"])


def check(data: Data, solution: Array) -> float:
    bins = whole_numbers(solution, below=size(data), length=size(data))
    opened = np.append(0, np.maximum.accumulate(bins) + 1)
    skips = bins > opened[:-1]
    if skips.any():
        item = skips.argmax()
        raise Infeasible(f"item {item} goes to bin {bins[item]}, but the next new bin is {opened[item]}")
    loads = np.zeros(opened[-1], np.int64)
    np.add.at(loads, bins, data["sizes"])
    if loads.max() > data["capacity"]:
        raise Infeasible(f"bin {loads.argmax()} holds {loads.max()}, more than the capacity of {data['capacity']}")
    return float(len(loads))


def initial(data: Data) -> Array:
    """Next fit: the newest bin, or else a new one."""
    bins, newest, load = [], 0, 0
    for item in data["sizes"].tolist():
        if load + item > data["capacity"]:
            newest, load = newest + 1, 0
        load += item
        bins.append(newest)
    return np.array(bins, np.int64)


def bound(data: Data) -> float:
    """ceil(total size / capacity), in exact arithmetic."""
    total, capacity = int(data["sizes"].sum()), data["capacity"]
    return float(max(1, (total + capacity - 1) // capacity))


def present(instance: Instance, solution: Array) -> list[int]:
    return [int(chosen) for chosen in solution]


def table(instance: Instance, bins: list[int]) -> Rows:
    return [("item", "bin"), *enumerate(bins)]


def profile(data: Data) -> dict[str, float]:
    """Sizes count as shares of the capacity. `log_capacity` says how finely they are graded."""
    shares = data["sizes"] / data["capacity"]
    low, high = deciles(shares)
    return {
        "log_n": math.log(size(data)),
        "log_capacity": math.log(data["capacity"]),
        "size_mean": float(shares.mean()),
        "size_cv": variation(shares),
        "size_q10": low,
        "size_q90": high,
        "large_share": float((shares > 0.5).mean()),
    }


PROBLEM = Problem(
    name="bpp",
    description=DESCRIPTION,
    check=check,
    initial=initial,
    size=size,
    present=present,
    read=read_bin_packing,
    detection=Detection(recognises),
    arrays=ArrayForm((("sizes", "capacity"),), from_arrays),
    table=table,
    profile=profile,
    bound=bound,
    distributions=DISTRIBUTIONS,
    dummies=dummies,
    online=Online(
        upfront=lambda data: {"capacity": data["capacity"], "items": size(data)},
        observe=lambda data: data["sizes"],
        upfront_features=("log_n", "log_capacity"),
        shuffled=lambda data, rng: data | {"sizes": rng.permutation(data["sizes"])},
    ),
    fixed_types=True,
    toolkit="bpp",
    backbone="greedy",
)
