"""Writes a solution in the form that the path's suffix names."""

import csv
import io
import json
from functools import partial
from pathlib import Path
from typing import Any

from heurforge.errors import InputError
from heurforge.problems.base import Array, Instance, Problem, Rows, Writer


def check_output(problem: Problem, path: Path, instance: Instance | None = None) -> None:
    """Raises before any solving if `write_solution` could not serve this path."""
    suffix, suffixes = path.suffix.lower(), list(_writers(problem))
    if suffix not in suffixes:
        raise InputError(f"{path}: a {problem.name} solution is written as {', '.join(suffixes)}. Use one of these.")
    if suffix == ".svg" and problem.picture and instance and (lacking := problem.picture.lacks(instance)):
        suffixes.remove(suffix)
        raise InputError(f"{path}: {instance.name} has no {lacking} to draw. Use {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it, or choose another.")


def write_solution(problem: Problem, instance: Instance, solution: Array, objective: float, path: Path) -> None:
    check_output(problem, path, instance)
    writer = _writers(problem)[path.suffix.lower()]
    text = writer(instance, problem.present(instance, solution), objective)
    try:
        path.write_text(text, encoding="utf-8", errors="replace", newline="")
    except OSError as error:
        raise InputError(f"{path}: the file cannot be written ({error.strerror}).") from error


def _writers(problem: Problem) -> dict[str, Writer]:
    writers: dict[str, Writer] = {**problem.writers, ".csv": partial(_csv, problem), ".json": partial(_json, problem)}
    if problem.picture:
        writers[".svg"] = problem.picture.draw
    return writers


def _json(problem: Problem, instance: Instance, shown: Any, objective: float) -> str:
    result = {"name": instance.name, "problem": problem.name, "objective": objective, "solution": shown}
    labels = problem.labels(instance, shown)
    if labels is not None:
        result["labels"] = labels
    return json.dumps(result) + "\n"


def _entries(shown: Any) -> Rows:
    if isinstance(shown, dict):
        return [("key", "value"), *shown.items()]
    return [("position", "value"), *enumerate(shown if isinstance(shown, list) else [shown])]


def _csv(problem: Problem, instance: Instance, shown: Any, objective: float) -> str:
    """All text is quoted, whatever a spreadsheet splits on. Excel needs the byte-order mark to read accents."""
    rows = problem.table(instance, shown) if problem.table else _entries(shown)
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    text = buffer.getvalue()
    return text if text.isascii() else "\ufeff" + text


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, list | dict):
        return json.dumps(value)
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠")):
        return "'" + value
    return value
