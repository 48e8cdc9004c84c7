"""A text file whose every complaint reads `file, line N: cause`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from heurforge.errors import InputError
from heurforge.problems.base import Array
from heurforge.problems.files import limits

ENCODING_ADVICE = (
    "Name its encoding with --encoding, such as cp1252 or utf-16, or save it as UTF-8 (or 'CSV UTF-8'). "
    "If it is compressed, unpack it."
)


class Source:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.lines = _text(path, encoding or "UTF-8").split("\n")
        if not any(line.strip() for line in self.lines):
            raise self.error(1, "the file is empty")

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}.")

    def first_lines(self, count: int) -> list[str]:
        """The first lines that are not blank, stripped."""
        return list(islice(filter(None, map(str.strip, self.lines)), count))


def _text(path: Path, encoding: str) -> str:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: this is not a regular file. Give the path of a file.")
        if size > limits.FILE_BYTES:
            raise InputError(f"{path}: the file has {size:,} bytes, and the limit is {limits.FILE_BYTES >> 20} MiB.")
        return path.read_text(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"{path}: the file cannot be read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not {encoding} text. {ENCODING_ADVICE}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: this is not {encoding} text. {ENCODING_ADVICE}") from error
    except LookupError as error:
        raise InputError(
            f"--encoding {encoding!r} is not a text encoding. Use one such as cp1252 or utf-16."
        ) from error


def quoted(text: str) -> str:
    """A file's own words, short and safe to print."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def plain(number: float) -> str:
    return f"{number:.15g}"


@dataclass(frozen=True)
class Numbers:
    """Finite numbers, with the line that each came from."""

    source: Source
    values: Array
    lines: Array

    def __getitem__(self, index: slice | Array | tuple[slice, int | slice]) -> "Numbers":
        return Numbers(self.source, self.values[index], self.lines[index])

    def reshape(self, *shape: int) -> "Numbers":
        return Numbers(self.source, self.values.reshape(shape), self.lines.reshape(shape))

    def refuse(self, wrong: Array, cause: Callable[[int, str], str]) -> None:
        """Raises for the first number that `wrong` marks. `cause` gets its flat index and its text."""
        if wrong.any():
            at = int(wrong.argmax())
            raise self.source.error(self.lines.flat[at], cause(at, plain(self.values.flat[at])))

    def bounded(self, what: str, low: float = -limits.MAGNITUDE, high: float = limits.MAGNITUDE) -> "Numbers":
        wrong = ~((self.values >= low) & (self.values <= high))
        self.refuse(wrong, lambda _, text: f"{what} is {text}, but must lie between {low:,} and {high:,}")
        return self

    def whole(self, what: str, low: int, high: int) -> Array:
        self.bounded(what, low, high)
        self.refuse(self.values % 1 != 0, lambda _, text: f"{what} is {text}, but must be a whole number")
        return self.values.astype(np.int64)


def as_integers(parts: Sequence[Numbers]) -> tuple[list[Array], int]:
    """Non-negative decimals times the least power of ten that makes them all whole, and that power.

    Exact: a double tells apart all decimals of up to 15 digits, and division rounds correctly.
    """
    largest = max(part.values.max(initial=0) for part in parts)
    scale = 1
    while True:
        scaled = [np.round(part.values * scale) for part in parts]
        inexact = [whole / scale != part.values for whole, part in zip(scaled, parts, strict=True)]
        if not any(wrong.any() for wrong in inexact):
            return [whole.astype(np.int64) for whole in scaled], scale
        scale *= 10
        if max(largest, 1) * scale > limits.MAGNITUDE:
            for part, wrong in zip(parts, inexact, strict=True):
                part.refuse(wrong, lambda _, text: f"{text} needs over {limits.DIGITS} digits to be exact. Round it")
