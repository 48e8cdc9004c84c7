"""Finds a problem from what a user typed, or from the record that a run or a cluster job keeps of it."""

import io
import tokenize
from dataclasses import replace
from pathlib import Path
from typing import Any

from heurforge.errors import InputError, ProblemError
from heurforge.problems.base import Problem, Seed
from heurforge.problems.registry import NAMES, builtin

MAX_SOURCE = 1_000_000


def load_problem(name: str | Path) -> Problem:
    """A built-in problem by its name, or a user's by the path of its file."""
    if name in NAMES:
        return builtin(str(name))
    path = Path(name).expanduser()
    if path.suffix.lower() != ".py":
        raise InputError(f"There is no built-in problem {str(name)!r}. Choose {', '.join(NAMES)}, or a .py file.")
    if not path.is_file():
        raise InputError(f"There is no file {path}. `heurforge init {path}` writes one to start from.")
    from heurforge.problems.own.assemble import assemble
    from heurforge.problems.own.watched import Watched

    source = _python_text(path)
    functions = Watched(source, str(path))
    problem, declared = replace(assemble(path.stem, source, functions), file=path.absolute()), functions.declared
    if declared.seed is None:
        return problem
    if not (seed := path.parent / declared.seed).is_file():
        raise ProblemError(f"{path}: SEED names {seed}, which is not there. Put it there, or remove SEED.")
    return replace(problem, seed=Seed(str(seed), _python_text(seed), declared.schedule))


def problem_record(problem: Problem) -> dict[str, Any]:
    return {"name": problem.name, "source": problem.source, "maximise": problem.maximise}


def record_title(record: dict[str, Any]) -> str:
    """What a user types for the problem. Edits to a file keep it, and it tells `tsp.py` from the built-in `tsp`."""
    return str(record["name"]) if record["source"] is None else f"{record['name']}.py"


def restore_problem(record: dict[str, Any]) -> Problem:
    """Runs the source in the record. The seed is not restored: a run keeps it among its solvers."""
    name, source = record["name"], record["source"]
    if source is None:
        return builtin(name)
    from heurforge.problems.own.assemble import assemble
    from heurforge.problems.own.watched import Watched

    return assemble(name, source, Watched(source, f"{name}.py (the run's copy)"))


def has_changed(problem: Problem, file: Path) -> bool:
    """Whether a file differs from the text that a problem was made from. False if it is gone. It is not run."""
    try:
        return problem.source is not None and file.is_file() and _python_text(file) != problem.source
    except ProblemError:
        return True
    except OSError:
        return False


def _python_text(path: Path) -> str:
    if path.stat().st_size > MAX_SOURCE:
        raise ProblemError(f"{path} has more than {MAX_SOURCE:,} bytes. Keep instances in files of their own.")
    raw = path.read_bytes()
    try:
        wide = raw.startswith((b"\xff\xfe", b"\xfe\xff"))
        encoding = "utf-16" if wide else tokenize.detect_encoding(io.BytesIO(raw).readline)[0]
        return io.TextIOWrapper(io.BytesIO(raw), encoding).read()
    except (SyntaxError, UnicodeError):
        raise ProblemError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
