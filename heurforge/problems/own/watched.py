"""Runs a definition in child processes, so that a function that hangs or crashes can be ended and named.

This is no sandbox: the file is the user's own, and is trusted like any script of theirs.
"""

import contextlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO, Any

from heurforge.errors import HeurforgeError, ProblemError
from heurforge.problems.base import Array, Data
from heurforge.problems.own.declared import Declared
from heurforge.problems.own.definition import FILENAME, with_line

LOADING_SECONDS = 60.0
_START = "import sys; sys.path.append(sys.argv[1]); from heurforge.problems.own.child import serve; serve()"


class _Child:
    def __init__(self, source: str, file: str) -> None:
        self._source, self._file = source, file
        self._trace = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-Pc", _START, str(Path(__file__).parents[3]), str(self._trace.fileno())]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[self._trace.fileno()], process_group=0
        )
        self.end = weakref.finalize(self, _end, self._process, self._trace, os.getpid())
        self._held: Data | None = None
        self._patience = LOADING_SECONDS
        self.declared: Declared = self.ask("load", source, file)
        self._patience = self.declared.patience

    def ask(self, method: str, *arguments: Any) -> Any:
        """An instance that the child holds from the last request is not sent again: `...` stands for it."""
        assert self._process.stdin and self._process.stdout
        sent = [... if self._held is not None and argument is self._held else argument for argument in arguments]
        self._held = next((argument for argument in arguments if isinstance(argument, dict)), self._held)
        request = pickle.dumps((method, sent, self._patience))
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except BaseException as error:
            ended = isinstance(error, BrokenPipeError | EOFError | pickle.UnpicklingError)
            fault = self._why_it_ended(arguments[0] if method == "call" else method) if ended else error
            self.end()
            raise fault from None
        if isinstance(answer, HeurforgeError | OSError):
            raise answer
        return answer

    def _why_it_ended(self, name: str) -> ProblemError:
        self._trace.seek(0)
        trace = self._trace.read().decode(errors="replace")
        place = re.search(rf'File "{FILENAME}", line (\d+)', trace)
        what = {"load": "loading it", "step": "`observe`"}.get(name, f"`{name}`")
        fault = f"{what} crashed or ended Python."
        if trace.startswith("Timeout"):
            fault = f"{what} was still running after {self._patience:g} s."
            if name != "load":
                fault += " If it needs longer, set PATIENCE in the file, in seconds."
        return ProblemError(with_line(self._file, self._source, int(place[1]) if place else None, fault))


def _end(process: "subprocess.Popen[bytes]", trace: IO[bytes], parent: int) -> None:
    if os.getpid() == parent:
        with contextlib.suppress(BrokenPipeError), trace, process:
            process.kill()


class Watched:
    """A `Definition` by proxy. Threads that call at the same time each get a child."""

    def __init__(self, source: str, file: str) -> None:
        self._source, self._file = source, file
        self._idle = [_Child(source, file)]
        self.declared = self._idle[0].declared

    def call(self, name: str, *arguments: Any) -> Any:
        return self._ask("call", name, *arguments)

    def check(self, data: Data, solution: Array) -> float:
        return float(self._ask("check", data, solution))

    def initial(self, data: Data) -> Array:
        solution: Array = self._ask("initial", data)
        return solution

    def present(self, data: Data, solution: Array) -> Any:
        return self._ask("present", data, solution)

    def read(self, path: Path, encoding: str | None) -> Data:
        data: Data = self._ask("read", path.absolute(), encoding)
        return data

    def observe(self, data: Data) -> Array | Generator[Any, Any, None]:
        """The child answers None if the observations come from a generator."""
        observations: Array | None = self._ask("observe", data)
        return self._episode(data) if observations is None else observations

    def _episode(self, data: Data) -> Generator[Any, Any, None]:
        with self._child() as child:
            decision = child.ask("observe", data)
            while (observation := child.ask("step", decision)) is not None:
                decision = yield observation

    def _ask(self, method: str, *arguments: Any) -> Any:
        with self._child() as child:
            return child.ask(method, *arguments)

    @contextlib.contextmanager
    def _child(self) -> Iterator[_Child]:
        try:
            child = self._idle.pop()
        except IndexError:
            child = _Child(self._source, self._file)
        try:
            yield child
        finally:
            if child.end.alive:
                self._idle.append(child)
