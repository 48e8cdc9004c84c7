"""Picks the instances to compile a solver on. numba compiles a function again for each new set of number types."""

from collections.abc import Sequence

import numpy as np

from heurforge.problems.base import Data, Problem

Signature = frozenset[tuple[str, str, int]]


def signature(data: Data) -> Signature:
    """What numba compiles for: each value's type and number of dimensions."""
    return frozenset((key, np.asarray(value).dtype.kind, np.ndim(value)) for key, value in data.items())


def dummies_for(problem: Problem, dummies: list[Data], instances: Sequence[Data]) -> list[Data]:
    """Dummies with the number types of `instances`, so that nothing is compiled once the clock runs.

    A dummy is converted where that loses nothing, as from integers to floats. Otherwise the smallest instance with
    those types serves, unless the problem is online: a policy must not see its observations in advance.
    """
    if problem.fixed_types or not instances:
        return dummies
    by_types: dict[Signature, list[Data]] = {}
    for data in instances:
        by_types.setdefault(signature(data), []).append(data)
    chosen = []
    for types, alike in by_types.items():
        matching = [dummy for dummy in dummies if signature(dummy) == types]
        converted = [_converted(dummy, alike[0]) for dummy in dummies if _converts(dummy, alike[0])]
        fallback = dummies if problem.online else [min(alike, key=problem.size)]
        chosen += matching or converted or fallback
    return chosen


def _converts(dummy: Data, like: Data) -> bool:
    if dummy.keys() != like.keys():
        return False
    pairs = [(np.asarray(dummy[key]), np.asarray(like[key])) for key in dummy]
    return all(old.ndim == new.ndim and np.can_cast(old.dtype, new.dtype) for old, new in pairs)


def _converted(dummy: Data, like: Data) -> Data:
    arrays = {key: np.asarray(value).astype(np.asarray(like[key]).dtype) for key, value in dummy.items()}
    return {key: array if array.ndim else array.item() for key, array in arrays.items()}
