"""Keeps the population and each group's library, working from what the store holds of a finished lineage."""

import asyncio
from collections.abc import Sequence
from statistics import fmean

from heurforge.agents.context import Context
from heurforge.evaluation.acceptance import BETTER, MARGIN, TOLERANCE, PairedRule, debt_after
from heurforge.evaluation.grouping import validation_cases
from heurforge.evaluation.race import race
from heurforge.evaluation.scores import Pair, gap_gains
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Candidate, Lineage, Outcome
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION, Member
from heurforge.store.transaction import Transaction

KEEP = 5
"""The paper's k: the size of the population and of each archive."""
NOMINATING_SPEEDUP = 0.8
OUTCLASSED = 1.0
"""A loss in `gap_gains`, about four times the generalist's gap, at which a solver is not worth a lineage."""


class Archivist:
    """Places are won on common validation instances, and a group has a specialist only if it beats the generalist."""

    def __init__(self, context: Context) -> None:
        self.context, self.store, self.evaluator = context, context.store, context.evaluator
        self.lock = asyncio.Lock()

    async def file(self, lineage: Lineage) -> None:
        """Offers the lineage's last solver to the population, and every candidate that ran to each group."""
        if lineage.final and lineage.final != lineage.parent:
            await self.admit(await self.solver(lineage.final), proven=await self._proven(lineage))
        for candidate in await self.evaluated(lineage):
            child = await self.solver(candidate.solver)
            pairs = await self.evaluator.pairs(await self.solver(candidate.parent), child, candidate.outcome.cases)
            for group in validation_cases(self.evaluator.rows.values()):
                if _promising([pair for pair in pairs if pair[0].row.grp == group]):
                    await self.nominate(group, child)

    async def admit(self, solver: Solver, *, proven: bool = False) -> Outcome:
        """Puts a solver in the population, ahead of the first member that it beats. `proven`: it won on a batch."""
        champion = (await self.store.solvers.slots())[POPULATION][0]
        await self._duel(champion, solver, POPULATION, proven)  # the long part, while others may file too
        async with self.lock:
            members = (await self.store.solvers.slots())[POPULATION]
            if solver.id in [member.solver for member in members]:
                return Outcome(REJECTED, "it is in the population already")
            outcome = await self._duel(members[0], solver, POPULATION, proven)
            if outcome.failed:
                await self.store.events.add("warning", f"{solver.id} failed in validation: {outcome.reason[:200]}")
                return outcome
            champion, change = members[0], outcome.summary["change"]
            rank, debt = 0, debt_after(champion.debt, change)
            if change >= OUTCLASSED:
                return outcome
            if outcome.status == ACCEPTED and change <= -OUTCLASSED:
                members = []
            elif outcome.status != ACCEPTED:
                rank = 1
                while rank < len(members) and (await self._duel(members[rank], solver, POPULATION)).status != ACCEPTED:
                    rank += 1
            members.insert(rank, Member(solver.id, outcome.cases, debt if rank == 0 else 0.0))
            async with self.store.transaction() as tx:
                self.store.solvers.place(tx, POPULATION, members[:KEEP])
                if rank == 0:
                    await self._demote(tx, members[0])
                    self.store.events.record(tx, "best", f"New best solver {solver.id}: {outcome.reason}")
        if rank == 0 and "plr" not in self.context.settings.without:
            for group in validation_cases(self.evaluator.rows.values()):  # the old generalist may still be best there
                await self.nominate(group, await self.solver(champion.solver))
        return outcome

    async def nominate(self, group: int, solver: Solver) -> None:
        if await self._wins(group, solver):  # the long part, as in `admit`
            async with self.lock:
                if won := await self._wins(group, solver):
                    member, reason = won
                    members = [member, *(await self.store.solvers.slots()).get(group, [])]
                    async with self.store.transaction() as tx:
                        self.store.solvers.place(tx, group, members[:KEEP])
                        self.store.events.record(tx, "specialist", f"Group {group} now has {solver.id}: {reason}")

    async def evaluated(self, lineage: Lineage) -> list[Candidate]:
        """The candidates to offer to the groups."""
        if "plr" in self.context.settings.without:
            return []
        candidates = await self.store.candidates.in_lineage(lineage.id)
        return [c for c in candidates if c.outcome.status in (ACCEPTED, REJECTED) and c.outcome.cases]

    async def solver(self, name: str | None) -> Solver:
        assert name
        return (await self.store.solvers.get(name)).solver

    async def _proven(self, lineage: Lineage) -> bool:
        """A refactor passes without a gain, so it proves none."""
        candidates = await self.store.candidates.in_lineage(lineage.id)
        return any(c.outcome.status == ACCEPTED and c.agent != "consolidator" for c in candidates)

    async def _wins(self, group: int, solver: Solver) -> tuple[Member, str] | None:
        slots, debts = await self.store.solvers.slots(), []
        for holder in [*slots.get(group, [])[:1], Member(slots[POPULATION][0].solver)]:
            if holder.solver == solver.id or (outcome := await self._duel(holder, solver, group)).status != ACCEPTED:
                return None
            debts.append(debt_after(holder.debt, outcome.summary["change"]))
        return Member(solver.id, outcome.cases, max(debts)), outcome.reason

    async def _demote(self, tx: Transaction, champion: Member) -> None:
        """Drops the specialists that do not beat a new generalist."""
        for group, members in (await self.store.solvers.slots()).items():
            if group != POPULATION:
                duels = [await self._duel(Member(champion.solver), await self.solver(m.solver), group) for m in members]
                kept = [member for member, duel in zip(members, duels, strict=True) if duel.status == ACCEPTED]
                self.store.solvers.place(tx, group, kept)

    async def _duel(self, holder: Member, solver: Solver, slot: int, confirming: bool = False) -> Outcome:
        groups = validation_cases(self.evaluator.rows.values())
        cases: list[Case] = [case for block in zip(*groups.values(), strict=True) for case in block]
        cases, block = (cases, len(groups)) if slot == POPULATION else (groups[slot], 2)
        early = "early-drop" not in self.context.settings.without
        rule = PairedRule(BETTER, debt=holder.debt, early=early, confirming=confirming)
        return await race(self.evaluator, await self.solver(holder.solver), solver, cases, block, rule)


def _promising(pairs: Sequence[Pair]) -> bool:
    """Whether a candidate looked better than its parent on a group's training runs: worth confirming, no more."""
    if len(pairs) < 2:
        return False
    change = -fmean(gap_gains(pairs))
    faster = sum(child.seconds for _, child in pairs) <= NOMINATING_SPEEDUP * sum(p.seconds for p, _ in pairs)
    return change <= -4 * MARGIN or (change <= TOLERANCE and faster)
