"""The four agents. Each changes one half of a solver, and judges it beside its parent on the lineage's batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from heurforge.agents.context import Context
from heurforge.agents.proposing.briefing import Brief
from heurforge.agents.proposing.offline.knobs import shipped_variants
from heurforge.agents.proposing.offline.mechanisms import prune, recombine
from heurforge.agents.proposing.offline.misses import NearMiss, near_miss
from heurforge.agents.proposing.offline.schedules import Editor
from heurforge.agents.proposing.proposer import Proposal
from heurforge.evaluation.acceptance import TIME_TOLERANCE, PairedRule, PaperRule, Rule, debt_after
from heurforge.evaluation.claims import FIRST_LOOK
from heurforge.evaluation.race import race
from heurforge.evaluation.scores import Score
from heurforge.solvers.library import Entry
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Lineage, Outcome

FOLLOWING = 0.7
"""How often offline mode goes on from a near miss rather than from the parent."""


@dataclass
class Work:
    """A lineage on its way through the agents."""

    lineage: Lineage
    current: Entry
    debt: float = 0.0


@dataclass
class Layer:
    context: Context
    name: ClassVar[str]
    layer: ClassVar[str]
    half: ClassVar[str]
    seeks_gap: ClassVar[bool] = False

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        raise NotImplementedError

    def follow(self, miss: NearMiss, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return self.offline(miss.solver, scores, rng)

    async def test(self, work: Work, child: Solver) -> Outcome:
        settings, cases = self.context.settings, work.lineage.cases
        metric = None if "tldr" in settings.without else settings.metric
        rule: Rule = PairedRule(self.layer, metric, work.debt, "early-drop" not in settings.without)
        if settings.acceptance == "paper":
            rule = PaperRule(self.layer, metric)
        return await race(self.context.evaluator, work.current.solver, child, cases, self._block(work), rule)

    async def step(self, work: Work) -> bool:
        """Moves the lineage on to the candidate, if it is accepted. Returns whether there was one."""
        context, parent = self.context, work.current.solver
        earlier = [c for c in await context.store.candidates.in_lineage(work.lineage.id) if c.agent == self.name]
        if not earlier and await context.budget.spent():
            return False
        await context.evaluator.scores(parent, work.lineage.cases[: max(FIRST_LOOK, self._block(work))])
        scores = await context.briefing.scores(parent)
        miss = await near_miss(context, self.name, work.current) if self.seeks_gap else None

        def offline(rng: np.random.Generator) -> Proposal | None:
            if miss and rng.random() < FOLLOWING and (further := self.follow(miss, scores, rng)):
                return Proposal(further.solver, f"Go on from {miss.solver.id}, a near miss. {further.idea}")
            return self.offline(parent, scores, rng)

        candidate = await context.proposer.develop(
            Brief(self.name, self.half, work.current, work.lineage.id),
            offline,
            lambda child: self.test(work, child),
            lineage=work.lineage.id,
            resume=earlier[0] if earlier else None,
        )
        if candidate and candidate.solver and candidate.outcome.status == ACCEPTED:
            work.current = await context.store.solvers.get(candidate.solver)
            work.debt = debt_after(work.debt, candidate.outcome.summary["change"])
        return candidate is not None

    def _block(self, work: Work) -> int:
        return len(work.lineage.cases) // self.context.settings.blocks


class Discoverer(Layer):
    """Looks for a better mechanism (MDL)."""

    name, layer, half = "discoverer", "mdl", "mechanism"
    seeks_gap = True

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return recombine(parent, shipped_variants(self.context.problem, self.context.settings.backbone), rng)


class Consolidator(Layer):
    """Shrinks a mechanism without changing what it does (MCL)."""

    name, layer, half = "consolidator", "mcl", "mechanism"

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return prune(parent)

    async def test(self, work: Work, child: Solver) -> Outcome:
        before, after = (declarations(solver.mechanism).nodes for solver in (work.current.solver, child))
        if after >= before and self.context.settings.acceptance != "paper":
            return Outcome(REJECTED, f"the code did not shrink ({before} to {after} syntax nodes)")
        return await super().test(work, child)


class Compressor(Layer):
    """Shortens a schedule without losing solution quality (SSL-1)."""

    name, layer, half = "compressor", "ssl-1", "schedule"

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return Editor(parent, scores, rng, online=bool(self.context.problem.online)).compress()


class Enhancer(Layer):
    """Gets better solutions from a schedule in the same time (SSL-2)."""

    name, layer, half = "enhancer", "ssl-2", "schedule"
    seeks_gap = True

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return Editor(parent, scores, rng, online=bool(self.context.problem.online)).enhance()

    def follow(self, miss: NearMiss, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        if miss.slowdown > 1 + TIME_TOLERANCE and not self.context.problem.online:
            return Editor(miss.solver, scores, rng, online=False).fit(1 / miss.slowdown)
        return super().follow(miss, scores, rng)


LAYERS = (Discoverer, Consolidator, Compressor, Enhancer)
