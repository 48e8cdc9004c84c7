"""A small strategy: one agent changes the best solver, and a better mean gap on the training instances wins."""

from pathlib import Path
from statistics import fmean

from heurforge.agents.proposing.briefing import Brief
from heurforge.agents.proposing.offline.knobs import scatter
from heurforge.agents.strategy import ClosingFigures, Strategy
from heurforge.evaluation.race import failed
from heurforge.prompts.render import read_templates
from heurforge.store.candidates import ACCEPTED, REJECTED, Outcome
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION, Member


async def next_brief(briefing, agent, running):
    number = sum((await briefing.store.candidates.counts()).values())
    return Brief(agent, "schedule", await briefing.store.solver("best"), number)


class Climb:
    def __init__(self, context):
        self.context, self.store = context, context.store
        self.cases = [Case(row.id, 0) for row in context.evaluator.rows.values() if row.split == "train"]

    async def run(self):
        while await self.step():
            pass

    async def step(self):
        brief = await next_brief(self.context.briefing, "climber", True)
        unfinished = next((c for c in await self.store.candidates.pending() if c.agent == "climber"), None)
        return await self.context.proposer.develop(
            brief, lambda rng: scatter(brief.parent.solver, {}, rng), self.consider, resume=unfinished
        )

    async def consider(self, solver):
        best = await self.context.evaluator.scores((await self.store.solver("best")).solver, self.cases)
        scores = await self.context.evaluator.scores(solver, self.cases)
        if failures := [score for score in scores if not score.result.ok]:
            return failed(failures[0], self.cases)
        if fmean(score.gap for score in scores) >= fmean(score.gap for score in best):
            return Outcome(REJECTED, "its mean gap is no smaller", self.cases)
        async with self.store.transaction() as tx:
            self.store.solvers.place(tx, POPULATION, [Member(solver.id, self.cases)])
            self.store.events.record(tx, "best", f"New best solver {solver.id}")
        return Outcome(ACCEPTED, "its mean gap is smaller", self.cases)


async def count_steps(context):
    return (await context.store.candidates.counts()).get(ACCEPTED, 0)


STRATEGY = Strategy(
    search=Climb,
    agents=lambda settings: ["climber"],
    next_brief=next_brief,
    own_templates=read_templates(Path(__file__).parent),
    closing_figures=ClosingFigures("steps", count_steps, lambda steps: [["steps uphill"], [str(steps)]]),
    population_title="Highest so far",
)
