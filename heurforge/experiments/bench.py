"""Gaps to published values, for `heurforge bench`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from heurforge.errors import InputError
from heurforge.evaluation.comparison import worst_tenth
from heurforge.evaluation.trajectory import gap
from heurforge.library.solving import Solved
from heurforge.problems.base import Instance, Problem, ReadOptions
from heurforge.problems.known import read_best_known


def known_values(folder: Path, table: Path | None, encoding: str | None = None) -> dict[str, float]:
    nearby = [place / "best-known.csv" for place in (folder, *folder.absolute().parents[:3])]
    if not (table := table or next(filter(Path.is_file, nearby), None)):
        raise InputError(f"There is no best-known.csv in or just above {folder}. Name a table with --best-known.")
    return read_best_known(table, encoding)


def load(
    problem: Problem,
    files: Sequence[Path],
    options: ReadOptions,
    known: Mapping[str, float],
    *,
    max_size: int | None,
    shuffle: int | None,
    skip: Callable[[str], None],
) -> list[Instance]:
    """The instances that can be scored. Each of the others is named through `skip`."""
    if problem.read is None:
        raise InputError(f"{problem.name} has no reader for files.")
    if shuffle is not None and not (problem.online and problem.online.shuffled):
        raise InputError(f"--shuffle reorders an online problem's items, which {problem.name} does not offer.")
    instances = []
    for path in files:
        try:
            instances += problem.read(path, options)
        except InputError as error:
            skip(f"skipped: {error}")
    if unknown := [instance.name for instance in instances if instance.name not in known]:
        skip(f"skipped, with no best-known value: {', '.join(unknown)}")
    instances = [i for i in instances if i.name in known and (max_size is None or problem.size(i.data) <= max_size)]
    if not instances:
        raise InputError("No instance is left to run.")
    if shuffle is not None and problem.online and (shuffled := problem.online.shuffled):
        return [
            replace(instance, data=shuffled(instance.data, np.random.default_rng(shuffle))) for instance in instances
        ]
    return instances


def row(problem: Problem, solved: Solved, best: float) -> dict[str, Any]:
    """A failed run counts with the gap of the problem's initial solution."""
    data, result = solved.instance.data, solved.result
    initial = float(problem.check(data, problem.initial(data)))
    return {
        "name": solved.instance.name,
        "size": problem.size(data),
        "status": result.status,
        "objective": result.objective if result.ok else None,
        "best_known": best,
        "gap": gap(result.objective if result.ok else initial, best, problem.sign, initial) + 0.0,
        "seconds": result.seconds + solved.probe_seconds,
        "solver": solved.route.entry.solver.id,
        "group": solved.route.group,
    }


def summary(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    gaps = [entry["gap"] for entry in rows]
    return {
        "instances": len(rows),
        "failed": sum(entry["status"] != "ok" for entry in rows),
        "gap": fmean(gaps),
        "worst_tenth": worst_tenth(gaps),
        "seconds": fmean(entry["seconds"] for entry in rows),
    }
