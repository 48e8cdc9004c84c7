"""Published results: tables of best known values, and files of solutions."""

import math
from pathlib import Path

from heurforge.errors import Infeasible, InputError
from heurforge.problems.base import Instance, Problem
from heurforge.problems.files.source import Source, plain, quoted
from heurforge.problems.files.table import Table, find_header

_ROLES = {"name": ("name", "instance"), "value": ("value", "best known", "bks", "optimum", "objective")}


def read_best_known(path: Path, encoding: str | None = None) -> dict[str, float]:
    """Reads a CSV file with name and value columns. A row with a blank value is left out."""
    source = Source(path, encoding)
    header = find_header(source, _ROLES, lambda roles: len(roles) == len(_ROLES))
    if header is None:
        raise source.error(1, "a table of best known values needs a header row with the columns name and value")
    table = Table(header)
    values = table.numbers(["value"], optional=["value"]).values[:, 0].tolist()
    known: dict[str, float] = {}
    for line, name, value in zip(table.lines, table.texts("name"), values, strict=True):
        if not name:
            raise source.error(line, "name is missing")
        if not math.isnan(value) and known.setdefault(name, value) != value:
            raise source.error(line, f"{quoted(name)} already has the value {plain(known[name])}")
    return known


def score_file(problem: Problem, instance: Instance, path: Path) -> float:
    """The objective of a solution's file, such as .tour or .sol. Raises `Infeasible` if it is invalid or misstated."""
    if problem.read_solution is None:
        raise InputError(f"{problem.name} has no reader for files of solutions.")
    solution, stated = problem.read_solution(path, instance)
    try:
        objective = problem.check(instance.data, solution)
    except Infeasible as error:
        raise Infeasible(f"{path}: counting from 0, {error}.") from error
    if stated is not None and not math.isclose(stated, objective, abs_tol=0.005):
        raise Infeasible(f"{path}: the solution has cost {plain(objective)}, but the file states {plain(stated)}.")
    return objective
