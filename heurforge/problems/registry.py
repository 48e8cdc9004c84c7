"""The built-in problems by name. Each is the `PROBLEM` of the folder with that name, imported when first used."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from heurforge.errors import InputError

if TYPE_CHECKING:
    from heurforge.problems.base import Problem

NAMES = (
    "tsp",
    "cvrp",
    "mkp",
    "bpp",
    "lander",
)


def builtin(name: str) -> "Problem":
    if name not in NAMES:
        raise InputError(f"There is no built-in problem {name!r}. Choose one of {', '.join(NAMES)}.")
    problem: Problem = import_module(f"heurforge.problems.{name}").PROBLEM
    return problem


def detect(path: Path, encoding: str | None = None) -> str:
    """The name of the first problem in `NAMES` that recognises a file's content, whatever its suffix."""
    from heurforge.problems.files.source import Source  # it needs numpy, which `heurforge --help` does not load

    source = Source(path, encoding)
    sentences = ["the content does not tell which problem this is", "Name it with --problem"]
    for name in NAMES:
        detection = builtin(name).detection
        if detection is None:
            continue
        if detection.recognises(source):
            return name
        if detection.advice and detection.advice not in sentences:
            sentences.append(detection.advice)
    raise source.error(1, ". ".join(sentences))
