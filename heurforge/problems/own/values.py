"""Checks what a user's functions return. Each raises `Unfit`, whose text completes "it must return ..."."""

import json
import math
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from heurforge.problems.base import Data
from heurforge.problems.own.domains import Integers, Permutation, Reals

MAX_BYTES = 256 << 20
_TYPES = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}


class Unfit(Exception):
    def __init__(self, wanted: str, found: Any) -> None:
        super().__init__(f"{wanted}, not {reprlib.repr(found)}")


def number(value: Any) -> float:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise Unfit("a finite number", value)
    return float(value)


def count(value: Any) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise Unfit("a whole number from 0 up", value)
    return int(value)


def numeric(value: Any, wanted: str = "a number or an array of numbers") -> Any:
    """An int, a float, or an array of one of three types, so that a solver that is compiled once fits them all."""
    try:
        array = np.asarray(value)
        array = np.array(array, _TYPES[array.dtype.kind], order="C")
    except (KeyError, ValueError):
        raise Unfit(wanted, value) from None
    return array if array.ndim else array.item()


def instance(value: Any) -> Data:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise Unfit("a dict from names to numbers and arrays", value)
    data = {key: numeric(item, f"a number or a rectangular array of numbers as {key!r}") for key, item in value.items()}
    for key, item in data.items():
        if np.isnan(item).any():
            raise Unfit(f"numbers throughout {key!r}", math.nan)
    if (size := sum(np.asarray(item).nbytes for item in data.values())) > MAX_BYTES:
        raise Unfit(f"an instance of at most {MAX_BYTES >> 20} MB", size >> 20)
    return data


def features(value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise Unfit("a dict from feature names to numbers", value)
    profile = {}
    for name, item in value.items():
        try:
            profile[name] = number(int(item) if isinstance(item, bool | np.bool_) else item)
        except Unfit:
            raise Unfit(f"a finite number as {name!r}", item) from None
    return profile


def domain(value: Any) -> Reals | Permutation:
    if not isinstance(value, Integers | Reals | Permutation):
        raise Unfit("Permutation(n), Integers(shape, low, high) or Reals(shape, low, high)", value)
    return value


def json_value(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, default=lambda item: item.tolist(), allow_nan=False))
    except (AttributeError, TypeError, ValueError):
        raise Unfit("lists, dicts, text and finite numbers", value) from None
