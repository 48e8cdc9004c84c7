"""Turns a planned step into a decided candidate, through a model or offline."""

import numpy as np

from heurforge.agents.context import Context
from heurforge.agents.dyca import offline
from heurforge.agents.dyca.archive import Archive
from heurforge.agents.dyca.briefs import brief_for
from heurforge.agents.dyca.ledger import Guidelines, Ledger, Step
from heurforge.agents.dyca.planner import contrast
from heurforge.agents.proposing.budget import BudgetSpent
from heurforge.agents.proposing.offline.knobs import scatter, shipped_variants, values
from heurforge.agents.proposing.proposer import Proposal, Test
from heurforge.llm.types import NoAnswer
from heurforge.settings import OFFLINE
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import PENDING, Candidate

SUMMARY = -1
"""The attempt under which a candidate's prompt for guidelines is stored: it comes before the first for a solver."""
SUMMARY_USES = 12
MAX_GUIDELINES = 3000


class Operators:
    def __init__(self, context: Context, archive: Archive, ledger: Ledger, test: Test) -> None:
        self._context, self._store, self._archive, self._ledger = context, context.store, archive, ledger
        self._test, self._variants = test, shipped_variants(context.problem, context.settings.backbone)

    async def apply(self, step: Step) -> Candidate | None:
        """None if the budget is spent, or offline mode has nothing new to try."""
        context = self._context
        candidate = next(iter(await self._store.candidates.in_lineage(step.number)), None)
        if step.agent == "summariser" and context.settings.model_of(step.agent) != OFFLINE:
            candidate = candidate or await context.budget.open_candidate(step.agent, step.parents[0], step.number)
            if candidate and candidate.outcome.status == PENDING:
                await self._summarise(step, candidate)
        entries = [await self._store.solvers.get(name) for name in step.parents]
        parents = [entry.solver for entry in entries]
        sides = contrast(self._archive, step.pool) if step.agent == "summariser" else ([], [])
        best, rest = [await self._solvers(names) for names in sides]

        def propose(rng: np.random.Generator) -> Proposal | None:
            if step.agent == "initialiser" and values(parents[0]):
                return scatter(parents[0], self._variants, rng)
            if len(parents) == 2:  # a child is trusted like its first parent, so no model's code may slip into it
                return offline.cross(parents[0], parents[1], rng, code=entries[0].generated or not entries[1].generated)
            if rest:
                return offline.extrapolate(parents[0], best, rest, rng)
            return offline.refine(parents[0], self._variants, rng, online=bool(context.problem.online))

        brief = await brief_for(context.briefing, self._archive, self._ledger, step)
        return await context.proposer.develop(brief, propose, self._test, lineage=step.number, resume=candidate)

    async def _summarise(self, step: Step, candidate: Candidate) -> None:
        """Has the pool's guidelines written, unless they are fresh. Without an answer, the old ones stay."""
        ledger, pool = self._ledger, step.pool
        if any(prompt.attempt != SUMMARY for prompt in await self._store.prompts.of(candidate.id)):
            return
        if pool not in ledger.guidelines or ledger.guidelines[pool].uses >= SUMMARY_USES:
            brief = await brief_for(self._context.briefing, self._archive, ledger, step, "text")
            try:
                prompt = await self._context.model_client.ask(candidate.id, SUMMARY, brief)
            except (BudgetSpent, NoAnswer):
                return
            if step.pool != pool:  # its cluster has been dissolved meanwhile
                return
            ledger.guidelines[pool] = Guidelines(text=(prompt.reply or "").strip()[:MAX_GUIDELINES])
        ledger.guidelines[pool].uses += 1
        async with self._store.transaction() as tx:
            ledger.save(tx, self._store)

    async def _solvers(self, names: list[str]) -> list[Solver]:
        return [(await self._store.solvers.get(name)).solver for name in names]
