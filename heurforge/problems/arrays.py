"""Makes instances of what a Python caller gives: a file's path, or arrays by name."""

from collections.abc import Mapping
from pathlib import Path

from heurforge.errors import InputError
from heurforge.problems.base import Arrays, Data, Instance, Problem, ReadOptions
from heurforge.problems.own import values

Given = str | Path | Arrays
"""An instance's file, or its arrays by name."""
NAME = "instance"


def instances_of(problem: Problem, given: Given, options: ReadOptions) -> list[Instance]:
    if isinstance(given, Mapping):
        return [Instance(NAME, from_arrays(problem, given))]
    if not isinstance(given, str | Path):
        raise InputError(f"An instance is a path, or a dict of arrays by name, not a {type(given).__name__}.")
    if problem.read is None:
        raise InputError(f"{problem.name} has no reader for files.")
    return problem.read(Path(given), options)


def only_instance(problem: Problem, given: Given, options: ReadOptions) -> Instance:
    first, *others = instances_of(problem, given, options)
    if others:
        raise InputError(f"{given} holds {len(others) + 1} instances. Use solve_all.")
    return first


def from_arrays(problem: Problem, arrays: Arrays) -> Data:
    form = problem.arrays
    if form is None:
        try:
            return values.instance(arrays)
        except values.Unfit as error:
            raise InputError(f"An instance must hold {error}.") from None
    if not any(set(arrays) == set(keys) for keys in form.keys):
        choices = "; or ".join(", ".join(keys) for keys in form.keys)
        raise InputError(f"A {problem.name} instance has the keys {choices}. This has {list(arrays)}.")
    return form.build(arrays)
