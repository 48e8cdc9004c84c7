"""What the referee says of one solver on one instance."""

from dataclasses import dataclass, field
from enum import StrEnum

from heurforge.problems.base import Array


class Status(StrEnum):
    OK = "ok"
    SYNTAX = "syntax"
    COMPILE = "compile"
    CRASH = "crash"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    INFEASIBLE = "infeasible"


@dataclass(frozen=True, eq=False)
class Result:
    status: Status
    seconds: float = 0.0
    trajectory: list[tuple[float, float]] = field(default_factory=list)
    """(seconds, objective) at each improvement; empty after a failure, which is never a score."""
    phases: dict[str, dict[str, float]] = field(default_factory=dict)
    """The solver's own account of its phases: advice for prompts, and nothing more."""
    error: str = ""
    machine: str = ""
    """Times are comparable only between results with the same machine."""
    solution: Array | None = None
    made: float = 0.0
    """When it was recorded, in seconds since the epoch."""
    waited: float = 0.0
    """The part of `seconds` for which the solver was ready to run, but something else had its core."""
    offers: str = ""
    """After a replay (`Job.calls`) that ended well: a digest of all that the solver offered or decided, in order."""

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def objective(self) -> float:
        return self.trajectory[-1][1]
