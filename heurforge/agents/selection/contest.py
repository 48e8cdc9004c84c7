"""Keeps running the best solver beside its challengers, and gives its place to one that is confirmed as better."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

import numpy as np

from heurforge.agents.selection.records import BETTER, UNDECIDED, WORSE, Record, Sizes
from heurforge.agents.selection.rounds import Round, RoundPlanner
from heurforge.agents.selection.standings import KEY, Challenger, Stage, Standings
from heurforge.evaluation.estimates import PairedRuns
from heurforge.evaluation.evaluator import Evaluator
from heurforge.evaluation.race import failed
from heurforge.evaluation.scores import Pair
from heurforge.evaluation.verdicts import Rule
from heurforge.settings import Settings
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import ACCEPTED, REJECTED, Outcome
from heurforge.store.solvers import POPULATION, Member
from heurforge.store.transaction import Transaction

KEPT = 8
"""How many challengers stay, beside those that an agent waits for."""
POPULATION_SIZE = 5
NEAR = -0.25
"""The least merit of a near miss."""
CLOSING_BATCHES = 32
"""When no more candidates will come, the undecided ones get this many batches' worth of solver runs."""


class Contest:
    best: Solver
    standings: Standings
    planner: RoundPlanner

    def __init__(self, evaluator: Evaluator, settings: Settings) -> None:
        self.evaluator, self.store, self.settings = evaluator, evaluator.store, settings
        self.batch = settings.groups * settings.blocks
        self.lock = asyncio.Lock()
        """Held while the standings or the library change."""
        self._records: dict[str, Record] = {}
        self._holder = Member("")
        self._rounds = 0
        self._runs_left: int | None = None
        self._changed = asyncio.Event()

    async def open(self) -> None:
        store = self.store
        self.standings = await store.load(KEY, Standings)
        self._holder = (await store.solvers.slots())[POPULATION][0]
        self.best = (await store.solvers.get(self._holder.solver)).solver
        rng = np.random.default_rng([self.settings.seed, await store.runs.last_id()])
        self.planner = RoundPlanner(self.evaluator.rows.values(), rng)
        for challenger in self.standings.challengers:
            await self._follow(challenger)

    async def play(self) -> None:
        """Keeps the cores busy with rounds, until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._changed.clear()
                workers = max(1, len(self.evaluator.executor.workers()))
                spare = self._rounds < workers
                if self._rounds <= workers and (round_ := self.planner.plan(self._eligible(), spare=spare)):
                    self._begin(round_)
                    tasks.create_task(self._play(round_))
                else:
                    await self._change()

    async def _change(self) -> None:
        """Waits until something may have changed. Workers join a cluster unannounced, so for a second at most."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._changed.wait()

    def quiet(self) -> bool:
        """Whether no agent waits for runs."""
        return not any(record.waited_for for record in self._records.values())

    def rule(self, solver: Solver, challenger: Challenger | None = None) -> Rule:
        shorter, handed_in = (challenger.shorter, challenger.handed_in) if challenger else (False, False)
        metric = None if "tldr" in self.settings.without else self.settings.metric
        same_mechanism = solver.mechanism_id == self.best.mechanism_id and not handed_in
        return Rule(self.settings.goal, self._holder.debt, shorter, same_mechanism, metric)

    async def enter(self, challenger: Challenger) -> None:
        """Lets a stored solver take part, with no one waiting for the outcome."""
        async with self.lock:
            await self._entered(challenger)

    async def judge(self, challenger: Challenger) -> Outcome:
        """Its first outcome. If that is undecided, the candidate's record is revised as more runs come in."""
        async with self.lock:
            if (record := await self._entered(challenger)) is None:
                return Outcome(ACCEPTED, "it is the best solver")
            if record.challenger.stage == Stage.RESTING:
                return record.outcome(UNDECIDED, "it has had its runs")
            record.waiter = waiter = asyncio.Future[Outcome]()
            if record.pairs:
                await self._review(record)
        self._changed.set()
        return await waiter

    async def settle(self) -> None:
        """Returns when no challenger wants more runs, or the runs set aside for the close are used up."""
        self._runs_left = CLOSING_BATCHES * self.batch if self._runs_left is None else self._runs_left
        while self._rounds or any(record.wants_runs() for record in self._eligible()):
            await asyncio.sleep(0.02)
        async with self.changing() as tx:
            for record in self._records.values():
                if record.pairs and record.challenger.stage != Stage.RESTING:
                    self._revise(tx, record, record.outcome(UNDECIDED, "the run ended before its runs could tell"))

    def grant(self, batches: int) -> None:
        """Sets more runs aside for the close."""
        self._runs_left = max(self._runs_left or 0, batches * self.batch)

    async def replace_best(self, former: Solver, replica: Solver, reason: str) -> bool:
        """Gives the best solver's place, and its evidence, to a replica. False if it has lost the place."""
        async with self.changing() as tx:
            if self.best.id != former.id:
                return self.best.id == replica.id
            self.standings.replicas.append(former.id)
            self.best, self._holder = replica, replace(self._holder, solver=replica.id)
            self.store.events.record(tx, "best", f"New best solver {replica.id}: {reason}")
        return True

    def _eligible(self) -> list[Record]:
        """When the runs for the close are used up, the best estimate still finishes its confirmation."""
        records = list(self._records.values())
        if self._runs_left is None or self._runs_left > 0:
            return records
        leader = max(records, key=lambda record: record.challenger.merit, default=None)
        return [record for record in records if record.waited_for or (record is leader and record.confirming)]

    def _begin(self, round_: Round) -> None:
        self._rounds += 1
        for record in round_.entrants:
            record.under_way.append(round_.case.instance)
        if self._runs_left is not None:
            self._runs_left -= len(round_.entrants) + 1

    async def _play(self, round_: Round) -> None:
        solvers = [self.best, *(record.solver for record in round_.entrants)]
        scores = await self.evaluator.round(solvers, round_.case)
        async with self.lock:
            for record in round_.entrants:
                record.under_way.remove(round_.case.instance)
                holders = [scores[name] for name in self._best_names() if name in scores]
                if holders and record.solver.id in self._records and round_.case not in record.cases:
                    record.add([(round_.case, (holders[0], scores[record.solver.id]))])
                    await self._review(record)
        self._rounds -= 1
        self._changed.set()

    async def _review(self, record: Record) -> None:
        failure = next((score for _, score in record.pairs if not score.result.ok), None)
        if failure:
            outcome: Outcome | None = failed(failure, record.cases)
        elif record.challenger.stage != Stage.RESTING:
            outcome = record.advance(early="early-drop" not in self.settings.without)
        else:
            return
        if outcome is None:
            return
        outcome.summary["against"] = self.best.id
        verdict = outcome.summary.get("verdict")
        async with self.store.transaction() as tx:
            self._revise(tx, record, outcome)
            if verdict == BETTER:
                await self._crown(tx, record, outcome)
            elif failure:
                del self._records[record.solver.id]
            elif verdict == WORSE or record.challenger.stage == Stage.RESTING:
                self._nominate(record.solver, record.pairs)
                if verdict == WORSE or record.challenger.merit < NEAR:
                    del self._records[record.solver.id]
            self._save(tx, record)
        if record.waiter and not record.waiter.done():
            record.waiter.set_result(outcome)

    def _revise(self, tx: Transaction, record: Record, outcome: Outcome) -> None:
        """An agent that waits stores the outcome itself, since a failure may still be repaired."""
        if record.challenger.candidate is not None and not record.waited_for:
            outcome.summary.setdefault("against", self.best.id)
            self.store.candidates.revise(tx, record.challenger.candidate, outcome)
            if outcome.status != REJECTED:
                text = f"#{record.challenger.candidate}, after more runs: {outcome.status}, {outcome.reason[:240]}"
                self.store.events.record(tx, "failed" if outcome.failed else outcome.status, text)

    async def _crown(self, tx: Transaction, winner: Record, outcome: Outcome) -> None:
        """Specialists must win their groups again, and challengers go on against the new best solver."""
        former, standings = self.best, self.standings
        slots = await self.store.solvers.slots()
        self.best = winner.solver
        self._holder = Member(winner.solver.id, outcome.cases, winner.rule.debt_after(winner.runs))
        standings.replicas = []
        standings.nominations = [(group, members[0].solver) for group, members in slots.items() if group != POPULATION]
        self._nominate(former, [(after, before) for before, after in winner.pairs])
        self.store.solvers.clear_groups(tx)
        del self._records[winner.solver.id]
        for name, record in list(self._records.items()):
            challenger = record.challenger
            if challenger.stage == Stage.RESTING and record.runs.gain.mean <= winner.runs.gain.mean:
                del self._records[name]
                continue
            challenger.stage = Stage.SCREENING if record.waited_for else Stage.UNDECIDED
            challenger.merit -= winner.challenger.merit
            challenger.inherited, challenger.figures, challenger.shorter = 0.0, "", False
            await self._load_pairs(record)
            if record.pairs:
                record.outcome(UNDECIDED, "")
        self.store.events.record(tx, "best", f"New best solver {winner.solver.id}: {outcome.reason}")

    def _nominate(self, solver: Solver, pairs: list[Pair]) -> None:
        groups = {holder.row.grp for holder, _ in pairs}
        if "plr" in self.settings.without or len(groups) < 2:
            return
        for group in sorted(groups):
            runs = PairedRuns.of([pair for pair in pairs if pair[0].row.grp == group])
            if self.rule(solver).stands_out(runs) and (group, solver.id) not in self.standings.nominations:
                self.standings.nominations.append((group, solver.id))

    async def _entered(self, challenger: Challenger) -> Record | None:
        if challenger.solver in self._best_names():
            return None
        if challenger.solver not in self._records:
            record = await self._follow(challenger)
            async with self.store.transaction() as tx:
                self._save(tx, record)
            self._changed.set()
        return self._records[challenger.solver]

    async def _follow(self, challenger: Challenger) -> Record:
        solver = (await self.store.solvers.get(challenger.solver)).solver
        training, validation = len(self.planner.training), len(self.planner.validation)
        record = Record(challenger, solver, Sizes(self.batch, training, training + validation), self.rule(solver))
        await self._load_pairs(record)
        self._records[solver.id] = record
        return record

    async def _load_pairs(self, record: Record) -> None:
        record.rule = self.rule(record.solver, record.challenger)
        pairs = await self.evaluator.stored_pairs(self._best_names(), record.solver.id, self.standings.since)
        record.cases, record.pairs, record.differences = [], [], []
        record.add(pairs)

    def _best_names(self) -> list[str]:
        return [self.best.id, *self.standings.replicas]

    @contextlib.asynccontextmanager
    async def changing(self) -> AsyncIterator[Transaction]:
        """A transaction that also stores the standings as the block leaves them."""
        async with self.lock, self.store.transaction() as tx:
            yield tx
            self._save(tx)

    def _save(self, tx: Transaction, newest: Record | None = None) -> None:
        """Forgets the least promising challengers, and makes the population show the best and its near misses."""
        others = [record for record in self._records.values() if record is not newest and not record.waited_for]
        others.sort(key=lambda record: (not record.confirming, not record.wants_runs(), -record.optimism()))
        for record in others[KEPT:]:
            del self._records[record.solver.id]
        self.standings.challengers = [record.challenger for record in self._records.values()]
        near = [Member(item.solver) for item in self.standings.near_misses() if item.merit >= NEAR]
        self.store.solvers.place(tx, POPULATION, [self._holder, *near][:POPULATION_SIZE])
        self.store.put(tx, KEY, self.standings)
