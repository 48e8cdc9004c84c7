"""Takes one candidate from proposal to outcome, with bounded repairs. Every step is stored, and replays on resume."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

import numpy as np

from heurforge.agents.proposing.briefing import Brief, Briefing, Repair
from heurforge.agents.proposing.budget import Budget, BudgetSpent
from heurforge.agents.proposing.model_client import ModelClient
from heurforge.llm.replies import BadReply, has_schedule, idea_from, mechanism_from, schedule_from
from heurforge.llm.types import NoAnswer
from heurforge.prompts.render import schedule_text
from heurforge.settings import INBOX, OFFLINE
from heurforge.solvers.cache import SHARED
from heurforge.solvers.library import Entry
from heurforge.solvers.mechanism import InvalidSolver, declarations
from heurforge.solvers.result import Status
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import DUPLICATE, PENDING, REJECTED, Candidate, Outcome
from heurforge.store.prompts import Prompt

OFFLINE_DRAWS = 20
CUT_OFF = "The reply was cut off at the token limit. Think less, and give a shorter reply, with edits if you can."


@dataclass(frozen=True)
class Proposal:
    solver: Solver
    idea: str


Test = Callable[[Solver], Awaitable[Outcome]]
Offline = Callable[[np.random.Generator], Proposal | None]


class Proposer:
    def __init__(self, briefing: Briefing, budget: Budget, model_client: ModelClient) -> None:
        self._briefing, self._budget, self._model_client = briefing, budget, model_client
        self._store, self._settings = briefing.store, briefing.settings
        self._registering = asyncio.Lock()
        self.activity: dict[int, dict[str, str]] = {}
        """What is being done to each open candidate, and for which agent."""

    async def develop(
        self, brief: Brief, offline: Offline, test: Test, *, lineage: int | None = None, resume: Candidate | None = None
    ) -> Candidate | None:
        """The decided candidate; None if the budget is spent, or offline mode has nothing new to try."""
        if resume and resume.outcome.status != PENDING:
            return resume
        by_model = self._settings.model_of(brief.agent) != OFFLINE
        if resume and (resume.solver or await self._store.prompts.of(resume.id)):
            by_model = bool(await self._store.prompts.of(resume.id))
        proposal = None
        if resume and resume.solver and not by_model:
            proposal = Proposal((await self._store.solvers.get(resume.solver)).solver, resume.idea)
        elif not by_model:
            proposal = await self._draw(brief, offline)
        parent = brief.parent.solver.id if brief.parent else None
        candidate = resume or (
            await self._budget.open_candidate(brief.agent, parent, lineage) if by_model or proposal else None
        )
        if candidate is None:
            return None
        outcome = None
        with self._busy(candidate):
            if by_model:
                outcome = await self._converse(candidate, brief, test)
            elif proposal:
                entry = Entry(proposal.solver, OFFLINE, bool(brief.parent and brief.parent.generated))
                outcome = await self._try(candidate, entry, proposal.idea, [], test)
        if outcome is None:
            await self._store.candidates.withdraw(candidate.id)
            return None
        return await self.decide(candidate, outcome)

    async def decide(self, candidate: Candidate, outcome: Outcome) -> Candidate | None:
        lines = outcome.reason.splitlines() or [""]
        gist = next((line for line in reversed(lines) if "Error" in line.partition(":")[0]), lines[0])
        said = gist if outcome.status == REJECTED and "verdict" in outcome.summary else f"{outcome.status}, {gist}"
        kind = "failed" if outcome.failed else outcome.status
        async with self._store.transaction() as tx:
            self._store.candidates.decide(tx, candidate.id, outcome)
            self._store.events.record(tx, kind, f"#{candidate.id} {candidate.agent}: {said[:260]}")
        return await self._store.candidates.get(candidate.id)

    async def _draw(self, brief: Brief, offline: Offline) -> Proposal | None:
        rng = np.random.default_rng([self._settings.seed, brief.number, *brief.agent.encode()])
        for _ in range(OFFLINE_DRAWS):
            with contextlib.suppress(InvalidSolver):
                if (proposal := offline(rng)) and not await self._store.solvers.twin(proposal.solver):
                    return proposal
        return None

    async def _converse(self, candidate: Candidate, brief: Brief, test: Test) -> Outcome | None:
        outcome, repair, guidance = None, None, set[int]()
        answered = [p for p in await self._store.prompts.of(candidate.id) if p.reply is not None and p.attempt >= 0]
        allowed = 0 if self._settings.model_of(brief.agent) == OFFLINE else self._settings.repairs + 1
        for attempt in range(max(len(answered), allowed)):
            self.activity[candidate.id]["doing"] = "waiting for a repair" if attempt else "waiting for the model"
            try:
                prompt = await self._model_client.ask(candidate.id, attempt, brief, repair)
            except BudgetSpent:
                break
            except NoAnswer as error:
                return Outcome(Status.SYNTAX, str(error))
            guidance |= set(prompt.guidance)
            outcome, written = await self._read(candidate, brief, prompt, repair, sorted(guidance), test)
            if not outcome.failed:
                break
            repair = Repair(outcome.status, outcome.reason, written or (repair.attempt if repair else None))
        return outcome

    async def _read(
        self, candidate: Candidate, brief: Brief, prompt: Prompt, repair: Repair | None, guidance: list[int], test: Test
    ) -> tuple[Outcome, str | None]:
        """The outcome of one reply, and the code that it gave."""
        reply, written = prompt.reply or "", None
        parent = brief.parent.solver if brief.parent else None
        mechanism, schedule = (parent.mechanism, parent.schedule) if parent else ("", {})
        idea = idea_from(reply)
        try:
            if prompt.truncated:
                raise BadReply(CUT_OFF)
            if brief.half != "schedule":
                edited = repair.attempt if repair and repair.attempt and repair.attempt in prompt.text else mechanism
                written = mechanism = mechanism_from(reply, edited)
                self._check_kernels(mechanism, parent)
            if brief.half != "mechanism" or (brief.may_reschedule and has_schedule(reply)):
                schedule = schedule_from(reply)
                written = written or schedule_text(schedule)
            solver = Solver(mechanism, schedule)
        except (BadReply, InvalidSolver) as error:
            async with self._store.transaction() as tx:
                self._store.candidates.propose(tx, candidate.id, None, idea, guidance)
            return Outcome(Status.SYNTAX, str(error)[:3000]), written and written.rstrip()
        origin = INBOX if prompt.model == INBOX else f"model:{prompt.model}"
        outcome = await self._try(candidate, Entry(solver, origin, True), idea, guidance, test)
        return outcome, written and written.rstrip()

    def _check_kernels(self, mechanism: str, parent: Solver | None) -> None:
        offered = self._briefing.kernels(parent)
        if unknown := sorted(declarations(mechanism).kernels - {SHARED, *offered}):
            raise InvalidSolver(
                f"There are no kernels named {unknown[0]!r} in this run. It has: {', '.join(offered) or 'none'}."
            )

    async def _try(self, candidate: Candidate, entry: Entry, idea: str, guidance: list[int], test: Test) -> Outcome:
        store = self._store
        async with self._registering:
            twin = await store.solvers.twin(entry.solver, candidate.id)
            async with store.transaction() as tx:
                if not twin:
                    store.solvers.add(tx, entry, candidate.id)
                store.candidates.propose(tx, candidate.id, twin or entry.solver.id, idea, guidance)
        if twin:
            return Outcome(DUPLICATE, f"it is the same as solver {twin}")
        self.activity[candidate.id]["doing"] = "evaluating"
        return await test(entry.solver)

    @contextlib.contextmanager
    def _busy(self, candidate: Candidate) -> Iterator[None]:
        self.activity[candidate.id] = {"agent": candidate.agent, "doing": "starting"}
        try:
            yield
        finally:
            del self.activity[candidate.id]
