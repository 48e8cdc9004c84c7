"""Finds the library and reads the instance files that a command names."""

from collections.abc import Sequence
from pathlib import Path

from heurforge.cli.common import warn
from heurforge.errors import InputError
from heurforge.library.retriever import Retriever
from heurforge.problems.base import Data, Instance, Problem, ReadOptions
from heurforge.problems.folders import read_files
from heurforge.problems.registry import detect
from heurforge.solvers.library import Route


async def retriever_for(
    files: Sequence[Path], run: Path | None, problem: str | None, solver: str | None, encoding: str | None = None
) -> Retriever:
    if run is None and problem is None and files:
        problem = detect(files[0], encoding)
    return await Retriever.open(run, problem, solver, notify=warn)


def read_all(problem: Problem, files: Sequence[Path], options: ReadOptions) -> list[Instance]:
    """Reads every file before any work starts."""
    if problem.read is None:
        raise InputError(f"{problem.name} has no reader for files.")
    return read_files(problem.read, files, options)


def read_sample(problem: Problem, path: Path | None, options: ReadOptions) -> Data | None:
    if path is not None and not problem.online:
        raise InputError(f"--sample is for online problems; a {problem.name} instance is routed by its own profile.")
    return None if path is None else read_all(problem, [path], options)[0].data


def far_warning(name: str, route: Route) -> str:
    return (
        f"note: {name} is unlike the instances that this library was evolved on "
        f"(distance {route.distance:.1f} from the nearest group), so the solver may not suit it."
    )
