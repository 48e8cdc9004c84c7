"""The multidimensional 0/1 knapsack problem."""

import math

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Array, ArrayForm, Data, Detection, Instance, Problem, Rows
from heurforge.problems.checks import whole_numbers
from heurforge.problems.features import variation
from heurforge.problems.mkp.generate import DISTRIBUTIONS, dummies
from heurforge.problems.mkp.reading import from_arrays, read_knapsacks, recognises

DESCRIPTION = """\
The multidimensional 0/1 knapsack problem: choose among n items so that, in each of m constraints, their weights sum \
to at most the capacity.
An instance has these keys, all non-negative (zeros occur, and an item may not fit at all):
- `profits`: int64 array (n,).
- `weights`: int64 array (m, n).
- `capacities`: int64 array (m,).
- `profit_scale`: int, by which decimal profits were multiplied.
A solution is an array (n,) with 1 for each chosen item and 0 for the rest. The objective is the sum of the chosen \
profits divided by `profit_scale`, to be MAXIMISED."""


def size(data: Data) -> int:
    return len(data["profits"])


def check(data: Data, solution: Array) -> float:
    chosen = whole_numbers(solution, below=2, length=size(data))
    loads, capacities = data["weights"] @ chosen, data["capacities"]
    if (loads > capacities).any():
        at = (loads > capacities).argmax()
        raise Infeasible(f"the items weigh {loads[at]} in constraint {at}, more than its capacity of {capacities[at]}")
    return int(data["profits"] @ chosen) / int(data["profit_scale"])


def initial(data: Data) -> Array:
    """The empty knapsack. A greedy start would beat weak solvers, and so hide the differences between them."""
    return np.zeros(size(data), np.int64)


def present(instance: Instance, solution: Array) -> list[int]:
    return [int(item) for item in np.flatnonzero(solution)]


def table(instance: Instance, items: list[int]) -> Rows:
    return [["item"]] + [[item] for item in items]


def profile(data: Data) -> dict[str, float]:
    totals = np.maximum(data["weights"].sum(axis=1), 1)
    shares = data["weights"] / totals[:, None]
    tightness = np.minimum(data["capacities"] / totals, 1.0)
    return {
        "log_n": math.log(size(data)),
        "log_m": math.log(len(totals)),
        "tightness": float(tightness.mean()),
        "profit_cv": variation(data["profits"]),
        "weight_cv": variation(shares),
        "correlation": _correlation(data["profits"], shares.sum(axis=0)),
    }


def _correlation(a: Array, b: Array) -> float:
    if min(variation(a), variation(b)) < 1e-9:
        return 0.0
    return float(np.corrcoef(a, b)[0, 1])


PROBLEM = Problem(
    name="mkp",
    description=DESCRIPTION,
    check=check,
    initial=initial,
    size=size,
    present=present,
    maximise=True,
    read=read_knapsacks,
    detection=Detection(recognises),
    arrays=ArrayForm((("profits", "weights", "capacities"),), from_arrays),
    table=table,
    profile=profile,
    distributions=DISTRIBUTIONS,
    dummies=dummies,
    fixed_types=True,
    toolkit="mkp",
    backbone="aco",
)
