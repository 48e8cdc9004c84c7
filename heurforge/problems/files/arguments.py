"""Reads a Python caller's arrays as `Numbers`, so that they meet the same rules and limits as a file's."""

import numpy as np

from heurforge.errors import InputError
from heurforge.problems.base import Arrays
from heurforge.problems.files.source import Numbers, Source

_NO_ROW = -1


class _Argument(Source):
    """Stands in for a file, so that an error names the array and the row."""

    def __init__(self, name: str) -> None:
        self._name = name

    def error(self, line: int, cause: str) -> InputError:
        place = self._name if line == _NO_ROW else f"{self._name}[{line}]"
        return InputError(f"{place}: {cause}.")


def argument(arrays: Arrays, name: str, *lengths: range | int, low: float = 0) -> Numbers:
    """`lengths` are those allowed on each axis. A single number comes back as an array of one."""
    try:
        array = np.array(arrays[name], np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold only numbers, in rows of equal length.") from None
    allowed = [range(n, n + 1) if isinstance(n, int) else n for n in lengths]
    if array.ndim != len(allowed) or not all(n in span for n, span in zip(array.shape, allowed, strict=True)):
        spans = ", ".join(str(span[0]) if len(span) == 1 else f"{span[0]} to {span[-1]:,}" for span in allowed)
        wanted = f"have the shape ({spans})" if spans else "be one number"
        raise InputError(f"{name} must {wanted}, not {array.shape}.")
    rows = np.arange(len(array)).reshape((-1,) + (1,) * (array.ndim - 1)) if array.ndim else _NO_ROW
    array = np.atleast_1d(array)
    return Numbers(_Argument(name), array, np.broadcast_to(rows, array.shape)).bounded("a value", low)


def positive_argument(arrays: Arrays, name: str) -> Numbers:
    """One number above 0."""
    number = argument(arrays, name)
    number.refuse(number.values == 0, lambda *_: "it must be above 0")
    return number


def up_to(limit: int) -> range:
    return range(1, limit + 1)
