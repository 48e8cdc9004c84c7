"""Turns what a solver sent into a result. Every solution goes through the problem's checker."""

import json
import math
from typing import Any

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Array, Data, Problem
from heurforge.sandbox.harness.wire import STAMP
from heurforge.solvers.codec import decode_value
from heurforge.solvers.contract import Counters
from heurforge.solvers.result import Result, Status
from heurforge.solvers.schedule import MAX_PHASES

MAX_ERROR = 3000
MAX_PROFILE_ROWS = 1 + 2 * MAX_PHASES + Counters.MAX_NAMES


def failure(status: str, error: str) -> Result:
    if len(error) > MAX_ERROR:
        error = f"{error[: MAX_ERROR * 2 // 3]}\n[...]\n{error[-MAX_ERROR // 3 :]}"
    return Result(Status(status), error=error.replace("\0", "").strip())


def judge_search(problem: Problem, data: Data, initial: Array, stamped: list[bytes], outcome: dict[str, Any]) -> Result:
    """The incumbent trajectory, from the problem's initial solution at time 0."""
    best, trajectory = initial, [(0.0, float(problem.check(data, initial)))]
    for message in stamped:
        try:
            solution = np.asarray(decode(message[STAMP.size :]))
            objective = float(problem.check(data, solution))
        except Infeasible as error:
            return failure("infeasible", str(error))
        if problem.sign * objective < problem.sign * trajectory[-1][1]:
            best = solution
            trajectory.append((STAMP.unpack_from(message)[0], objective))
    return Result(Status.OK, outcome["seconds"], trajectory, _phases(outcome["phases"]), solution=best)


def judge_decisions(problem: Problem, data: Data, decisions: list[bytes], outcome: dict[str, Any]) -> Result:
    """An online result: one point, at the end."""
    try:
        values = [decode(decision) for decision in decisions]
        if len({getattr(value, "shape", ()) for value in values}) > 1:
            raise Infeasible("the decisions differ in shape")
        solution = np.array(values)
        trajectory = [(outcome["seconds"], float(problem.check(data, solution)))]
    except Infeasible as error:
        return failure("infeasible", str(error))
    return Result(Status.OK, outcome["seconds"], trajectory, _phases(outcome["phases"]), solution=solution)


def decode(raw: bytes) -> Any:
    try:
        return decode_value(raw)
    except ValueError as error:
        raise Infeasible(f"the solver sent something that is not a solution: {error}") from None


def _phases(text: str) -> dict[str, dict[str, float]]:
    try:
        rows = {
            label[:60].encode(errors="replace").decode(): {key: float(row[key]) for key in ("calls", "seconds", "gain")}
            for label, row in list(json.loads(text).items())[:MAX_PROFILE_ROWS]
        }
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return {}
    return {label: row for label, row in rows.items() if all(math.isfinite(v) and abs(v) < 1e15 for v in row.values())}
