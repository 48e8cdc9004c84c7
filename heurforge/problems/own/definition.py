"""Runs a user's problem file in this process, and traces each fault in it to a line of that file."""

import inspect
import sys
import traceback
import types
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np

from heurforge.errors import Infeasible, InputError, ProblemError
from heurforge.problems.base import Array, Data
from heurforge.problems.files.source import ENCODING_ADVICE
from heurforge.problems.own import values
from heurforge.problems.own.declared import declared

FILENAME = "<problem>"
"""What tracebacks call the user's file."""
RETURNS: dict[str, Callable[[Any], Any]] = {
    "domain": values.domain,
    "check": values.number,
    "initial": values.numeric,
    "generate": values.instance,
    "read": values.instance,
    "size": values.count,
    "profile": values.features,
    "bound": values.number,
    "present": values.json_value,
    "upfront": values.instance,
    "observe": lambda value: value if isinstance(value, Generator) else np.atleast_1d(values.numeric(value)),
}


def with_line(file: str, source: str, line: int | None, fault: str) -> str:
    """The fault, with the place and the text of the line."""
    lines = source.split("\n")
    if not line or line > len(lines):
        return f"{file}: {fault}"
    return f"{file}, line {line}: {fault}\n    {lines[line - 1].strip()[:200]}"


class Definition:
    """Only a solution's faults are `Infeasible`, and only the file's are `ProblemError`."""

    def __init__(self, source: str, file: str) -> None:
        self._source, self._file = source, file
        module = sys.modules["heurforge_problem"] = types.ModuleType("heurforge_problem")
        self._names = vars(module)
        try:
            exec(compile(source, FILENAME, "exec"), self._names)
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) or "'__file__'" in str(error):
                error.add_note("A run keeps this one file, so it can use installed packages but no file beside it.")
            raise self._raised("loading it", error) from None
        self.declared = declared(self._names, file)

    def call(self, name: str, *arguments: Any) -> Any:
        """What the file's function returns, checked and in a standard form."""
        try:
            return RETURNS[name](self._names[name](*map(_read_only, arguments)))
        except values.Unfit as error:
            raise self._fault(name, f"must return {error}.") from None
        except (Exception, SystemExit) as error:
            if name == "check" and isinstance(error, Infeasible):
                raise Infeasible(str(error) or "the checker refused it") from None
            raise self._raised(f"`{name}`", error) from None

    def check(self, data: Data, solution: Array) -> float:
        return float(self.call("check", data, self.call("domain", data).admit(solution)))

    def initial(self, data: Data) -> Array:
        solution = self.call("initial", data)
        try:
            self.check(data, solution)
        except Infeasible as error:
            raise self._fault("initial", f"returns a solution that `domain` or `check` refuses: {error}.") from None
        return np.asarray(self.call("domain", data).admit(solution))

    def present(self, data: Data, solution: Array) -> Any:
        solution = self.call("domain", data).admit(solution)
        return self.call("present", data, solution) if "present" in self.declared.functions else solution.tolist()

    def read(self, path: Path, encoding: str | None) -> Data:
        """The file's `read` opens the path itself, so it has to take the encoding if one is given."""
        path.open("rb").close()
        if encoding and list(inspect.signature(self._names["read"]).parameters)[1:2] != ["encoding"]:
            raise self._fault("read", 'cannot take --encoding. Define it as read(path, encoding="utf-8").')
        arguments = (path, encoding) if encoding else (path,)
        try:
            data: Data = self.call("read", *arguments)
        except ProblemError as error:
            raise InputError(f"{path} cannot be read. {error}") from None
        return data

    def observe(self, data: Data) -> Array | Generator[Any, Any, None]:
        observations: Array | Generator[Any, Any, None] = self.call("observe", data)
        return self._episode(data, observations) if isinstance(observations, Generator) else observations

    def _episode(self, data: Data, simulator: Generator[Any, Any, None]) -> Generator[Any, Any, None]:
        row, decision = self.call("domain", data).row(), None
        while True:
            try:
                observation = values.numeric(simulator.send(decision))
            except StopIteration:
                return
            except Infeasible:
                raise
            except values.Unfit as error:
                raise self._fault("observe", f"must yield {error}.") from None
            except (Exception, SystemExit) as error:
                raise self._raised("`observe`", error) from None
            decision = row.admit((yield observation))
            decision = decision if decision.ndim else decision.item()

    def _fault(self, name: str, text: str) -> ProblemError:
        code = getattr(self._names[name], "__code__", None)
        line = code.co_firstlineno if code and code.co_filename == FILENAME else None
        return ProblemError(with_line(self._file, self._source, line, f"`{name}` {text}"))

    def _raised(self, what: str, error: BaseException) -> ProblemError:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILENAME]
        said = str(error)[:1000]
        if isinstance(error, SyntaxError) and not lines:
            lines, said = [error.lineno], error.msg
        fault = f"{what} raised {type(error).__name__}"
        if said:
            fault += f": {said}"
        notes = list(getattr(error, "__notes__", []))
        if "read-only" in said:
            notes.append("An instance must not be changed. Work on a copy of the array.")
        elif what == "`read`" and isinstance(error, UnicodeError):
            notes.append(ENCODING_ADVICE)
        elif what == "`check`" and isinstance(error, AssertionError | IndexError | ValueError):
            notes.append("To refuse a solution, raise heurforge.Infeasible, or narrow what `domain` allows.")
        placed = with_line(self._file, self._source, lines[-1] if lines else None, fault)
        return ProblemError("\n".join([placed, *notes]))


def _read_only(value: Any) -> Any:
    """An instance as views, so that no function can change it for the next."""
    if not isinstance(value, dict):
        return value
    views = {key: item.view() for key, item in value.items() if isinstance(item, np.ndarray)}
    for view in views.values():
        view.flags.writeable = False
    return value | views
