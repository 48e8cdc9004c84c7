"""A solved instance as users see it, the same from the command line, the Python API and an export."""

from dataclasses import dataclass
from typing import Any

from heurforge.errors import InputError
from heurforge.problems.base import Array, Instance, Problem
from heurforge.solvers.library import Library, Route

MAX_SECONDS = 30 * 86400


@dataclass(frozen=True)
class Solution:
    name: str
    objective: float
    solution: Any
    """A tour, routes, chosen items, each item's bin, or what a user's problem presents."""
    seconds: float
    """The search's wall time, with any probes and without compilation."""
    solver: str
    group: int
    labels: list[Any] | None = None
    """The solution with the file's names in place of positions, if it has names."""
    only_initial: bool = False
    """Whether this is the problem's initial solution, because the search found nothing better in its time."""

    def record(self) -> dict[str, Any]:
        """The JSON line."""
        return {name: value for name, value in vars(self).items() if name != "labels" or value}


def presented(
    problem: Problem, instance: Instance, route: Route, found: Array, value: float, seconds: float, only_initial: bool
) -> Solution:
    shown, objective = problem.present(instance, found), int(value) if float(value).is_integer() else value
    labels = problem.labels(instance, shown)
    return Solution(
        instance.name, objective, shown, round(seconds, 6), route.entry.solver.id, route.group, labels, only_initial
    )


def needs_probes(library: Library) -> bool:
    """Probes take time, which is wasted if every group would get the same solver."""
    general = library.generalist.solver.id
    return bool(library.anchors) and any(entry.solver.id != general for entry in library.specialists.values())


def check_options(seed: int, time_limit: float | None) -> None:
    if time_limit is not None and not 0 < time_limit <= MAX_SECONDS:
        raise InputError(f"--time-limit must be above 0 and at most {MAX_SECONDS} seconds, not {time_limit}.")
    if not 0 <= seed < 2**62:
        raise InputError(f"--seed must be from 0 to 2**62, not {seed}.")
