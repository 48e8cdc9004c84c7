"""The interfaces: an `Executor` runs jobs, and a `Sandbox` starts the harness somewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from heurforge.errors import SandboxError
from heurforge.problems.base import Instance
from heurforge.solvers.result import Result
from heurforge.solvers.solver import Solver

Notify = Callable[[str], None]
SUPERVISOR = ("-SsP", "-m", "heurforge.sandbox.harness.supervisor")
WARM = ("-SsP", "-m", "heurforge.sandbox.harness.warm")
TRIAL = ("-SsP", "-c", "from heurforge.sandbox.harness import seccomp; seccomp.install()")
"""Ends with an error if candidate code could not be confined here."""
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "NUMBA_COLOR_SCHEME": "no_color",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
SANDBOXED = {"HEURFORGE_SANDBOXED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
LOADED_MECHANISMS = 10
"""How many compiled mechanisms each worker keeps: enough for the population and the lineages in flight."""


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 2048
    """What a mechanism may map beyond Python, numpy and numba."""
    compile_seconds: float = 120.0


@dataclass(frozen=True)
class Job:
    solver: Solver
    instance: Instance
    seed: int
    seconds: float
    exhaust: bool = False
    """Search for all of `seconds`, whatever the schedule's stopping rules say."""
    calls: int | None = None
    """Makes the job a replay: the solver sees a scripted clock, which spreads `seconds` over this many calls."""

    def __post_init__(self) -> None:
        if self.calls is not None and self.calls < 1:
            raise ValueError(f"A replay needs at least one call, not {self.calls}.")


@dataclass
class WorkerState:
    name: str
    sandbox: str
    busy: bool = False
    runs: int = 0
    compilations: int = 0
    busy_seconds: float = 0.0


class NotInstalled(SandboxError):
    """This machine has no such sandbox, as opposed to one that fails."""


class MachineGone(SandboxError):
    """The machine that a job asked for has left the cluster."""


class Executor(Protocol):
    async def run(self, jobs: Sequence[Job], machine: str | None = None, *, same_core: bool = False) -> list[Result]:
        """Runs the jobs on one machine: on `machine`, if given, or else raises `MachineGone`.

        With `same_core`, one worker runs them one after another, in the given order.
        """

    def workers(self) -> list[WorkerState]: ...

    async def close(self) -> None: ...


class Channel(Protocol):
    """The supervisor's standard input and output. Raises OSError, or reads nothing, when it is gone."""

    def send(self, data: bytes) -> None: ...

    def receive(self, timeout: float) -> bytes: ...

    def close(self) -> str:
        """Ends the sandbox and all in it, from any thread. Returns the end of the supervisor's error output."""


class Sandbox(Protocol):
    name: str
    isolated: bool

    def cores(self) -> list[int]: ...

    def warm(self, package: str, notify: Notify) -> None:
        """Compiles a kernel package into the cache that the sandbox reads, unless it is there and whole."""

    def start(self, core: int, limits: Limits) -> Channel: ...


def last_line(output: str) -> str:
    """Of a traceback, that is the error."""
    return output.strip().rpartition("\n")[2].removeprefix("OSError: ")


def compiling(package: str) -> str:
    return f"Compiling the {package} kernels, which can take half a minute; this happens once per install"
