"""What a strategy uses to have its candidates judged, and what the cores do while they would otherwise wait."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from heurforge.agents.context import Context
from heurforge.agents.selection import refactors
from heurforge.agents.selection.contest import Contest
from heurforge.agents.selection.dials import dials_of
from heurforge.agents.selection.specialists import judge_nomination
from heurforge.agents.selection.standings import KEY, Challenger, Tuning
from heurforge.agents.selection.tuner import Tuner, lengths_for
from heurforge.evaluation.verdicts import TIME_TOLERANCE
from heurforge.settings import OFFLINE
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Candidate, Outcome
from heurforge.store.runs import Case
from heurforge.store.solvers import POPULATION

FEW_INSTANCES = 8
FULL_TUNING, FIRST_TUNING = 2.0, 0.5
"""Trials, in batches: for the best solver's mechanism, and for the new knobs of one that is yet to be judged."""
TUNED_BATCHES = 8
"""The runs that the tuner's last proposal gets at the close."""
LONG_RUN = 4.0
"""A run that strengthens a training instance's reference is this many times as long as the solver's usual run."""
URGENT_NOMINATIONS = 8
WORTH_OF_CODE = 0.05
"""The gain that an agent is credited with for removing all of the code, and so in proportion for less."""
REMEMBERED_TUNINGS, INHERITED = 8, 4


class Selector:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._settings = context, context.store, context.settings
        self.contest = Contest(context.evaluator, context.settings)
        self._chore = asyncio.Lock()
        self._playing, self._opened = False, asyncio.Event()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Candidates can be judged within this block."""
        if not self._opened.is_set():
            await self._open()
        async with asyncio.TaskGroup() as tasks:
            background = [tasks.create_task(self.contest.play()), tasks.create_task(self._do_chores())]
            self._playing = True
            self._opened.set()
            yield
            self._playing = False
            for task in background:
                task.cancel()

    async def judge(self, candidate: Candidate, solver: Solver) -> Outcome:
        """A model's new knobs are tuned first, so that a good idea does not lose for a poor guess at a number."""
        earlier = next((c for c in self.contest.standings.challengers if c.candidate == candidate.id), None)
        if earlier and earlier.solver != solver.id:  # it was tuned before a restart
            await self._amend(candidate, earlier.solver, "")
            return await self.contest.judge(earlier)
        if not earlier and candidate.parent and await self._store.prompts.of(candidate.id):
            solver = await self._tune_new_knobs(candidate, solver, (await self._store.solver(candidate.parent)).solver)
        parent = next((c for c in self.contest.standings.challengers if c.solver == candidate.parent), None)
        inherited = max(0.0, parent.merit) if parent else 0.0
        return await self.contest.judge(Challenger(solver=solver.id, candidate=candidate.id, inherited=inherited))

    async def judge_refactor(self, candidate: Candidate, parent: Solver, child: Solver) -> Outcome:
        """One that does not replay its parent is a new mechanism, and must show that it is no worse."""
        before, after = (declarations(solver.mechanism).nodes for solver in (parent, child))
        if after >= before:
            return Outcome(REJECTED, f"the code did not shrink ({before} to {after} syntax nodes)")
        ratio = await refactors.slowdown(self.contest, parent, child, await self._context.briefing.scores(parent))
        if ratio is None:
            shorter = parent.id == self.contest.best.id
            outcome = await self.contest.judge(Challenger(solver=child.id, candidate=candidate.id, shorter=shorter))
            return outcome if outcome.failed else replace(outcome, reason=f"{outcome.reason}; its replay differed")
        said = f"its replay gives the same offers, in {ratio:.2f} of the time ({before} to {after} syntax nodes)"
        if ratio > 1 + TIME_TOLERANCE:
            return Outcome(REJECTED, f"slower: {said}")
        if not await self.contest.replace_best(parent, child, said):
            return Outcome(REJECTED, f"its parent is no longer the best solver; {said}")
        return Outcome(ACCEPTED, said, summary={"gain": WORTH_OF_CODE * (1 - after / before)})

    async def consider(self, solver: Solver) -> Outcome:
        """For a solver that a user has handed in, also after the run's last candidate."""
        await self._opened.wait()
        pending = await self._store.candidates.pending()
        number = next((candidate.id for candidate in pending if candidate.solver == solver.id), None)
        async with contextlib.nullcontext() if self._playing else self.running():
            return await self.contest.judge(Challenger(solver=solver.id, candidate=number, handed_in=True))

    async def close(self) -> None:
        """Decides what can still be decided. A run that is out of time, or has no new candidate, ends at once."""
        while any(candidate.agent == "user" for candidate in await self._store.candidates.pending()):
            await asyncio.sleep(0.05)
        hours, count = self._settings.max_hours, sum((await self._store.candidates.counts()).values())
        out_of_time = hours is not None and self._context.budget.seconds() >= hours * 3600
        if out_of_time or count == self.contest.standings.closed_after:
            return
        await self.contest.settle()
        async with self._chore:
            if await self._tune_best():
                self.contest.grant(TUNED_BATCHES)
            await self.contest.settle()
            while self.contest.standings.nominations:
                await judge_nomination(self.contest)
        async with self.contest.changing():
            self.contest.standings.closed_after = count

    async def nominate(self, names: list[str]) -> None:
        """Puts solvers up for every group, in place of earlier nominations: for when the groups have changed."""
        groups = sorted({row.grp for row in self._context.evaluator.rows.values() if row.split == "train"})
        async with self.contest.changing():
            self.contest.standings.nominations = [(group, name) for name in names for group in groups]

    async def _open(self) -> None:
        store, contest = self._store, self.contest
        is_new, population = await store.get(KEY) is None, (await store.solvers.slots())[POPULATION]
        await contest.open()
        if not is_new:
            return
        count = len(contest.planner.training) + len(contest.planner.validation)
        if count < FEW_INSTANCES:
            await store.events.add(
                "warning",
                f"With {count} instances to train and validate on, only large gains can be told from luck. "
                "Showing 15% less gap usually takes a dozen or more.",
            )
        for member in population[1:]:
            await contest.enter(Challenger(solver=member.solver))
        for candidate in await self._judged_by_gates():
            await contest.enter(Challenger(solver=str(candidate.solver), candidate=candidate.id))
        async with contest.changing():
            pass  # so that the standings are stored, and this is done once

    async def _judged_by_gates(self) -> list[Candidate]:
        """The most promising candidates of a run from version 0.1.0, which judged each on one batch."""
        gains = [c for c in await self._store.candidates.latest(200) if c.outcome.summary.get("change", 0) < 0]
        gains.sort(key=lambda candidate: candidate.outcome.summary["change"] * len(candidate.outcome.cases) ** 0.5)
        return gains[:INHERITED]

    async def _do_chores(self) -> None:
        """One at a time, while no agent waits for runs."""
        contest = self.contest
        while True:
            await asyncio.sleep(0.2)
            async with self._chore:
                nominations = len(contest.standings.nominations)
                if nominations >= URGENT_NOMINATIONS or (nominations and contest.quiet()):
                    await judge_nomination(contest)
                elif contest.quiet() and self._waiting_for_replies() and not await self._strengthen():
                    await self._tune_best()

    def _waiting_for_replies(self) -> bool:
        doings = [activity["doing"] for activity in self._context.proposer.activity.values()]
        return self._settings.models != {OFFLINE} and bool(doings) and all(d.startswith("waiting") for d in doings)

    async def _strengthen(self) -> bool:
        """Gives one training instance a better reference, so that prompts show true gaps. False if none needs it."""
        contest, evaluator = self.contest, self._context.evaluator
        rows = [evaluator.rows[id_] for id_ in contest.planner.training[: contest.batch]]
        weak = [r for r in rows if evaluator.has_weak_reference(r) and r.id not in contest.standings.strengthened]
        if not weak:
            return False
        (usual,) = await evaluator.scores(contest.best, [Case(weak[0].id, 0)])
        await evaluator.strengthen(weak[0], contest.best, LONG_RUN * usual.seconds)
        async with contest.changing():
            contest.standings.strengthened.append(weak[0].id)
        return True

    async def _tune_best(self) -> bool:
        """Each best mechanism is tuned once. Returns whether that gave a new challenger."""
        store, contest, best, without = self._store, self.contest, self.contest.best, self._settings.without
        if "tuner" in without or any(tuning.mechanism == best.mechanism_id for tuning in contest.standings.tunings):
            return False
        dials = [] if "ssl-2" in without else dials_of(best)
        lengths = None
        if "ssl-1" not in without and not self._context.problem.online:
            lengths = lengths_for(self._settings.goal, await self._context.briefing.scores(best))
        if not dials and not lengths:
            return False
        tuned = await Tuner(contest, best, dials, lengths).tune(round(FULL_TUNING * contest.batch))
        async with contest.changing() as tx:
            tunings = [*contest.standings.tunings, Tuning(mechanism=best.mechanism_id, report=tuned.report)]
            contest.standings.tunings = tunings[-REMEMBERED_TUNINGS:]
            if tuned.report:
                store.events.record(tx, "tuned", f"Tuning {best.id}: {tuned.report}.")
            if tuned.solver:
                entry = replace(await store.solver(best.id), solver=tuned.solver)
                store.solvers.add(tx, entry, await store.solvers.candidate_of(best.id))
        if tuned.solver:
            await contest.enter(Challenger(solver=tuned.solver.id))
        return tuned.solver is not None

    async def _tune_new_knobs(self, candidate: Candidate, solver: Solver, parent: Solver) -> Solver:
        known = {
            (operator, name) for operator, knobs in declarations(parent.mechanism).operators.items() for name in knobs
        }
        if {"tuner", "ssl-2"} & set(self._settings.without) or not (dials := dials_of(solver, known)):
            return solver
        tuned = await Tuner(self.contest, solver, dials, None).tune(round(FIRST_TUNING * self.contest.batch))
        if tuned.solver is None:
            return solver
        async with self._store.transaction() as tx:
            self._store.solvers.add(tx, replace(await self._store.solver(solver.id), solver=tuned.solver), candidate.id)
        await self._amend(candidate, tuned.solver.id, f" (Tuned: {tuned.report}.)")
        return tuned.solver

    async def _amend(self, candidate: Candidate, solver: str, note: str) -> None:
        async with self._store.transaction() as tx:
            self._store.candidates.propose(tx, candidate.id, solver, candidate.idea + note, candidate.guidance)
