"""The seed solver that comes with a problem."""

from heurforge.errors import ProblemError
from heurforge.problems.base import Problem
from heurforge.solvers.mechanism import InvalidSolver, declarations
from heurforge.solvers.solver import Solver

DEFAULT_SECONDS = 1.0


def given_seed(problem: Problem) -> Solver | None:
    """Without a schedule, the operators take turns until the time limit."""
    if (seed := problem.seed) is None:
        return None
    try:
        operators = [name for name in declarations(seed.mechanism).operators if name != "setup"]
    except InvalidSolver as error:
        raise ProblemError(f"{seed.file}: {error}") from None
    in_turn = {"loop": [{"op": name} for name in operators], "stop": {"seconds": problem.time_limit or DEFAULT_SECONDS}}
    try:
        return Solver(seed.mechanism, seed.schedule or in_turn)
    except InvalidSolver as error:
        raise ProblemError(f"SCHEDULE in {problem.name}.py does not fit {seed.file}: {error}") from None
