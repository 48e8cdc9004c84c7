"""Gives a group a specialist, if fresh runs on the group's instances show that one beats the best solver there."""

import itertools
import math

from heurforge.agents.selection.contest import POPULATION_SIZE, Contest
from heurforge.evaluation.estimates import PairedRuns
from heurforge.evaluation.evaluator import together
from heurforge.evaluation.scores import Score
from heurforge.evaluation.verdicts import LEAST_TIES
from heurforge.solvers.solver import Solver
from heurforge.store.runs import Case
from heurforge.store.solvers import Member

LOOKS, ALPHA = (0.25, 0.5, 1, 2), 0.015
"""After how many batches of rounds a nominee is tested, and at what level."""


async def judge_nomination(contest: Contest) -> None:
    """Takes the oldest nomination. It stays on the list until it is decided, so that a restart loses none."""
    store, best = contest.store, contest.best
    group, name = nomination = contest.standings.nominations[0]
    members = (await store.solvers.slots()).get(group, [])
    holders = [best, *[(await store.solvers.get(member.solver)).solver for member in members[:1]]]
    won = None
    if name not in [holder.id for holder in holders]:
        won = await _challenge(contest, group, holders, (await store.solvers.get(name)).solver)
    async with contest.changing() as tx:
        if contest.best.id != best.id or nomination not in contest.standings.nominations:
            return  # it has beaten a solver that no longer counts
        contest.standings.nominations.remove(nomination)
        if won:
            cases, reason = won
            store.solvers.place(tx, group, [Member(name, cases), *members][:POPULATION_SIZE])
            store.events.record(tx, "specialist", f"Group {group} now has {name}: {reason}")


async def _challenge(
    contest: Contest, group: int, holders: list[Solver], nominee: Solver
) -> tuple[list[Case], str] | None:
    """The cases and the way in which it beat every holder, if it did."""
    planner, evaluator, rule = contest.planner, contest.evaluator, contest.rule(nominee)
    pool = planner.shuffled(planner.validation) + planner.shuffled(planner.training)
    instances = itertools.cycle(instance for instance in pool if evaluator.rows[instance].grp == group)
    cases: list[Case] = []
    rounds: list[dict[str, Score]] = []
    for batches in LOOKS:
        due = max(math.ceil(batches * contest.batch), LEAST_TIES // 2) - len(cases)
        new = [planner.fresh_case(instance) for instance in itertools.islice(instances, max(due, 0))]
        cases += new
        rounds += await together(evaluator.round([*holders, nominee], case) for case in new)
        if not rounds or not all(scores[nominee.id].result.ok for scores in rounds):
            return None
        against = [PairedRuns.of([(scores[holder.id], scores[nominee.id]) for scores in rounds]) for holder in holders]
        ways = [rule.better(runs, ALPHA) for runs in against]
        if all(ways):
            return cases, f"{ways[0]}, on {len(cases)} fresh pairs"
        if not all(rule.hopeful(runs) for runs in against):
            return None
    return None
