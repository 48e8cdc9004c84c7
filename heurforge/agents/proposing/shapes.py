"""Describes the training instances to a model: the type, shape and range of each key that a solver sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heurforge.problems.base import Data

LISTED_SHAPES = 6


def describe_keys(instances: Sequence[Data]) -> list[str]:
    """A line for each key."""
    keys = dict.fromkeys(key for data in instances for key in data)
    return [f"`{key}`: {_describe([data[key] for data in instances if key in data])}" for key in keys]


def _describe(values: list[Any]) -> str:
    arrays = [np.asarray(value) for value in values]
    types = " or ".join(sorted({array.dtype.name for array in arrays}))
    filled = [array for array in arrays if array.size]
    if not filled:
        return "an empty array"
    low, high = min(float(array.min()) for array in filled), max(float(array.max()) for array in filled)
    span = f"always {low:.6g}" if low == high else f"from {low:.6g} to {high:.6g}"
    if all(array.ndim == 0 for array in arrays):
        return f"a number ({types}), {span}"
    shapes = sorted({array.shape for array in arrays}, key=lambda shape: (np.prod(shape), shape))
    listed = ", ".join(map(str, shapes)) if len(shapes) <= LISTED_SHAPES else f"{shapes[0]} up to {shapes[-1]}"
    return f"{types} array of shape {listed}; values {span}"
