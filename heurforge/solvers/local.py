"""Runs a trusted solver in this process, with no sandbox: for exports, and for tests of shipped code."""

import functools
import time
from collections.abc import Callable, Generator
from copy import deepcopy
from typing import Any

import numpy as np

from heurforge.errors import ProblemError
from heurforge.problems.base import Array, Data, Problem
from heurforge.solvers.driver import Driver, Task
from heurforge.solvers.solver import Solver

REHEARSED_STEPS = 200


def task_for(problem: Problem, data: Data, seconds: float, seed: int = 0, *, exhaust: bool = False) -> Task:
    """What a solver may know of an instance. An online problem's initial solution could reveal what is to come."""
    if problem.online:
        return Task(problem.online.upfront(data), np.empty(0), problem.size(data), seconds, seed, problem.maximise)
    return Task(data, np.asarray(problem.initial(data)), problem.size(data), seconds, seed, problem.maximise, exhaust)


def play(observations: Array | Generator[Any, Any, None], decide: Callable[[Any], Any]) -> Array:
    """Shows a policy one observation at a time, and returns its decisions."""
    if isinstance(observations, np.ndarray):
        return np.array([decide(row.item() if row.ndim == 0 else row.copy()) for row in observations])
    decisions: list[Any] = []
    while (observation := advance(observations, decisions[-1] if decisions else None)) is not None:
        decisions.append(decide(observation))
    return np.array(decisions)


def advance(observations: Generator[Any, Any, None], decision: Any) -> Any:
    """The next observation, or None at the end of the episode."""
    try:
        return observations.send(decision)
    except StopIteration:
        return None


def rehearsal(problem: Problem, data: Data) -> tuple[Task, list[Any] | None]:
    """The arguments of `Driver.rehearse` for a dummy instance."""
    task = task_for(problem, data, 1.0)
    if not problem.online:
        return task, None
    seen: list[Any] = []
    decisions = iter(problem.initial(data))

    def replay(observation: Any) -> Any:
        seen.append(observation)
        if (decision := next(decisions, None)) is None:
            raise ProblemError(f"{problem.name}.py: `initial` has fewer decisions than `observe` has observations.")
        return decision

    play(problem.online.observe(data), replay)
    return task, seen[:REHEARSED_STEPS]


class LocalSolver:
    """A solver, compiled on `dummies` and ready to run."""

    def __init__(self, problem: Problem, solver: Solver, dummies: list[Data] | None = None) -> None:
        self.problem, self.schedule, self.driver = problem, solver.schedule, _driver(solver.mechanism)
        for data in dummies or (problem.dummies() if problem.dummies else []):
            self.driver.rehearse(*rehearsal(problem, deepcopy(data)))

    def solve(self, data: Data, *, seed: int = 0, time_limit: float | None = None) -> tuple[Array, float, float]:
        """Returns the checked solution, its objective, and the seconds that the search took."""
        problem = self.problem
        own = deepcopy(data)  # a solver may change its arrays, as it can in a sandbox
        task = task_for(problem, own, time_limit or 1e9, seed, exhaust=time_limit is not None)
        started = time.perf_counter()
        if problem.online:
            with self.driver.policy(self.schedule, task) as (decide, _):
                found = [play(problem.online.observe(data), decide)]
        else:
            found = [task.initial.copy()]
            self.driver.search(self.schedule, task, found.append)
        seconds = time.perf_counter() - started
        scored = [(solution, problem.check(data, solution)) for solution in found]
        best, objective = min(scored, key=lambda pair: problem.sign * pair[1])
        return best, objective, seconds


_driver = functools.lru_cache(maxsize=16)(Driver)
