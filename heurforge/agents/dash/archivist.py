"""The paper's archives (Appendix E.2): the top k by recorded batch means, with no further runs."""

import asyncio
from statistics import fmean

from heurforge.agents.context import Context
from heurforge.evaluation.grouping import validation_cases
from heurforge.evaluation.race import failed
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Lineage, Outcome
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION, Member

KEEP = 5
"""The paper's k: the size of the population and of each archive."""


class Archivist:
    def __init__(self, context: Context) -> None:
        self.context, self.store, self.evaluator = context, context.store, context.evaluator
        self.lock = asyncio.Lock()

    async def file(self, lineage: Lineage) -> None:
        candidates = await self.store.candidates.in_lineage(lineage.id)
        if not candidates:
            return
        await self._offer(POPULATION, Member(lineage.parent, lineage.cases), only_if_unranked=True)
        await self._offer(POPULATION, Member(lineage.final or lineage.parent, lineage.cases))
        if "plr" not in self.context.settings.without:
            evaluated = [c for c in candidates if c.outcome.status in (ACCEPTED, REJECTED) and c.outcome.cases]
            for name in [lineage.parent, *(candidate.solver for candidate in evaluated)]:
                for group in {self.evaluator.rows[case.instance].grp for case in lineage.cases}:
                    cases = [case for case in lineage.cases if self.evaluator.rows[case.instance].grp == group]
                    await self._offer(group, Member(str(name), cases))

    async def admit(self, solver: Solver) -> Outcome:
        cases = [
            case
            for block in zip(*validation_cases(self.evaluator.rows.values()).values(), strict=True)
            for case in block
        ]
        for score in await self.evaluator.scores(solver, cases):
            if not score.result.ok:
                return failed(score, cases)
        kept = await self._offer(POPULATION, Member(solver.id, cases))
        return Outcome(ACCEPTED if kept else REJECTED, f"it is {'' if kept else 'not '}among the best {KEEP}", cases)

    async def nominate(self, names: list[str]) -> None:
        """Offers solvers to every group: for when the groups have changed."""
        for group, cases in validation_cases(self.evaluator.rows.values()).items():
            for name in names:
                await self._offer(group, Member(name, cases))

    async def _offer(self, slot: int, member: Member, *, only_if_unranked: bool = False) -> bool:
        """A solver's latest batch replaces its earlier one."""
        async with self.lock:
            members = (await self.store.solvers.slots()).get(slot, [])
            if only_if_unranked and not any(m.solver == member.solver and not m.cases for m in members):
                return False
            members = [member, *(m for m in members if m.solver != member.solver and m.cases)]
            keys = {m.solver: await self._key(m.solver, m.cases) for m in members}
            members = sorted(members, key=lambda m: keys[m.solver])[:KEEP]
            async with self.store.transaction() as tx:
                self.store.solvers.place(tx, slot, members)
            return member in members

    async def _key(self, solver: str, cases: list[Case]) -> tuple[float, ...]:
        """Terminal residual, then k, then time. A cluster leaves out the last two, which would compare machines."""
        scores = await self.evaluator.scores((await self.store.solver(solver)).solver, cases)
        settings = self.context.settings
        k = 0.0 if "tldr" in settings.without else fmean(score.efficiency(settings.metric) for score in scores)
        key = (fmean(score.residual for score in scores), -k, fmean(score.seconds for score in scores))
        return key[:1] if settings.scheduler else key
