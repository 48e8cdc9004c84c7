"""Runs a candidate beside its parent on one batch, as the DASH paper does."""

from collections.abc import Sequence

from heurforge.evaluation.acceptance import PaperRule
from heurforge.evaluation.estimates import PairedRuns
from heurforge.evaluation.evaluator import Evaluator
from heurforge.evaluation.scores import Pair, Score, means
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Outcome
from heurforge.store.runs import Case


async def race(
    evaluator: Evaluator, parent: Solver, child: Solver, cases: Sequence[Case], block: int, rule: PaperRule
) -> Outcome:
    """It runs `block` cases at a time, so that a failure, which fails the candidate, costs few runs."""
    pairs: list[Pair] = []
    for start in range(0, len(cases), block):
        pairs += await evaluator.pairs(parent, child, cases[start : start + block])
        for _, score in pairs:
            if not score.result.ok:
                return failed(score, cases[: len(pairs)])
    verdict, runs = rule.judge(pairs), PairedRuns.of(pairs)
    before, after = (means([pair[side] for pair in pairs]) for side in (0, 1))
    summary = {"parent": before, "child": after, "change": -runs.gain.mean / runs.gap}
    figures = f"gap {before['gap']:.3%} to {after['gap']:.3%}, {before['seconds']:.3g} s to {after['seconds']:.3g} s"
    return Outcome(ACCEPTED if verdict.accepted else REJECTED, f"{verdict.reason} ({figures})", list(cases), summary)


def failed(score: Score, cases: Sequence[Case]) -> Outcome:
    where = "" if score.result.status == "compile" else f"On an instance of size {score.row.size}: "
    return Outcome(score.result.status, where + score.result.error, list(cases))
