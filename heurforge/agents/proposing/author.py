"""Tries a run's first solver, and has the model write it if the problem has none."""

from heurforge.agents.context import Context
from heurforge.agents.proposing.briefing import Brief
from heurforge.errors import InputError, ProblemError
from heurforge.evaluation.race import failed
from heurforge.problems.base import Problem
from heurforge.solvers.result import Status
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, Outcome
from heurforge.store.runs import Case

AUTHOR = "author"
TRIAL_RUNS = 6


async def trial(context: Context, solver: Solver) -> Outcome:
    """Whether a solver gives valid solutions on a few training instances."""
    cases = [Case(row.id, 0) for row in context.evaluator.rows.values() if row.split == "train"][:TRIAL_RUNS]
    for case in cases:
        (score,) = await context.evaluator.scores(solver, [case])
        if not score.result.ok:
            return failed(score, cases)
    return Outcome(ACCEPTED, "it is the first valid solver", cases)


async def vet_seed(context: Context) -> None:
    """Raises unless the run's seed gives valid solutions."""
    if (outcome := await trial(context, (await context.store.solver("seed")).solver)).failed:
        raise ProblemError(seed_fault(context.problem, outcome.status, outcome.reason))


def seed_fault(problem: Problem, status: str, reason: str) -> str:
    if problem.seed is None:
        return f"The seed solver fails with the status {status}. {reason}"
    if status == Status.INFEASIBLE:
        reason += "\nMend what it offers or returns, or else `domain` or `check` if they refuse a valid solution."
    return f"{problem.seed.file}: the seed solver fails with the status {status}. {reason}"


async def write_seed(context: Context) -> str:
    """Returns the id of the first valid solver."""
    candidates = context.store.candidates
    while not (done := [c for c in await candidates.recent(AUTHOR, 1) if c.outcome.status == ACCEPTED]):
        resume = next((c for c in await candidates.pending() if c.agent == AUTHOR), None)
        brief = Brief(AUTHOR, "both", None)
        if not await context.proposer.develop(brief, lambda rng: None, lambda s: trial(context, s), resume=resume):
            raise InputError(
                "The problem has no seed solver, and no model has written a valid one. "
                "Give the problem a seed, or pass --model and enough --evaluations."
            )
    return str(done[0].solver)
