"""The forms that a solution can take. A user's checker sees only arrays that have the form that it declares."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Array

LARGEST = 10**15
"""A float holds every whole number up to this."""


@dataclass(frozen=True)
class Reals:
    """An array of numbers from `low` to `high`, both included. A length in `shape` may be a range of lengths."""

    shape: int | range | tuple[int | range, ...]
    low: float
    high: float
    _whole: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not all(map(_is_length, self._lengths)):
            raise ValueError(f"a shape is a length, a range of lengths, or a tuple of those, not {self.shape!r}")
        if not -LARGEST <= self.low <= self.high <= LARGEST:
            raise ValueError(f"low and high must be in order and within ±{LARGEST:g}, not {self.low} and {self.high}")

    @property
    def _lengths(self) -> tuple[int | range, ...]:
        return tuple(self.shape) if isinstance(self.shape, tuple | list) else (self.shape,)

    def admit(self, solution: Any) -> Array:
        """A copy as int64 or float64. Raises `Infeasible` for anything outside the domain."""
        values = np.asarray(solution)
        if values.dtype.kind not in "biuf":
            raise Infeasible(f"a solution must hold numbers, not {values.dtype.name} values")
        if values.ndim != len(self._lengths) or any(
            found not in (wanted if isinstance(wanted, range) else [wanted])
            for wanted, found in zip(self._lengths, values.shape, strict=True)
        ):
            raise Infeasible(f"the shape must be {_shape(self._lengths)}, not {_shape(values.shape)}")
        reals = values.astype(np.float64)
        right = (reals >= self.low) & (reals <= self.high)
        if self._whole:
            right &= reals == np.floor(reals)
        if not right.all():
            at = np.unravel_index(right.argmin(), values.shape)
            entry = f"entry {', '.join(map(str, at))}" if at else "the value"
            noun = "a whole number" if self._whole else "a number"
            raise Infeasible(f"{entry} is {values[at]}, but must be {noun} from {self.low} to {self.high}")
        return values.astype(np.int64) if self._whole else reals

    def row(self) -> Self:
        """The domain of one decision of an online problem."""
        return replace(self, shape=self._lengths[1:])


class Integers(Reals):
    """The same, with whole numbers."""

    _whole = True


@dataclass(frozen=True)
class Permutation:
    """Each of 0 to `length` - 1 once, in any order."""

    length: int

    def admit(self, solution: Any) -> Array:
        order = Integers(self.length, 0, max(self.length - 1, 0)).admit(solution)
        counts = np.bincount(order, minlength=self.length)
        if (counts != 1).any():
            raise Infeasible(f"{counts.argmax()} is repeated and {counts.argmin()} is missing: each must appear once")
        return order

    def row(self) -> Integers:
        return Integers((), 0, self.length - 1)


def _is_length(value: Any) -> bool:
    if isinstance(value, range):
        return bool(value)
    return isinstance(value, int | np.integer) and bool(value >= 0)


def _shape(lengths: tuple[int | range, ...]) -> str:
    spans = [f"{n[0]} to {n[-1]}" if isinstance(n, range) else str(n) for n in lengths]
    return f"({spans[0]},)" if len(spans) == 1 else f"({', '.join(spans)})"
