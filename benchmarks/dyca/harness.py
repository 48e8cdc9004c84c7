"""A real run's agents and store, with the shipped heuristics run in this process, since only their gaps are read."""

import contextlib
import copy
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from heurforge.agents.context import Context
from heurforge.agents.proposing.briefing import Briefing
from heurforge.agents.proposing.budget import Budget
from heurforge.agents.proposing.model_client import ModelClient
from heurforge.agents.proposing.proposer import Proposer
from heurforge.daemon import dataset
from heurforge.daemon.first_solvers import add_first_solvers
from heurforge.daemon.setup import new_settings, reference_solver
from heurforge.evaluation.evaluator import Evaluator
from heurforge.evaluation.scores import Score
from heurforge.problems.base import Distribution, Problem
from heurforge.sandbox.base import Executor
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.result import Result, Status
from heurforge.solvers.solver import Solver
from heurforge.store.instances import InstanceRow
from heurforge.store.runs import Case
from heurforge.store.store import Store, open_store

REFERENCE_SECONDS = 0.1
_RESULTS: dict[tuple[str, str, int], Result] = {}


class InProcess(Evaluator):
    """Keeps results in memory. A sandbox and a stored row would cost many times what one of these heuristics does."""

    def __init__(self, store: Store, problem: Problem, rows: dict[int, InstanceRow], items: list[dataset.Item]) -> None:
        super().__init__(store, problem, cast(Executor, SimpleNamespace(workers=list)), rows)
        self._data = {row.id: instance.data for row, instance in items}
        self._solvers: dict[str, LocalSolver] = {}

    async def scores(self, solver: Solver, cases: Sequence[Case]) -> list[Score]:
        return [self.score(case, self._result(solver, case)) for case in cases]

    def _result(self, solver: Solver, case: Case) -> Result:
        if (key := (solver.id, self.rows[case.instance].digest, case.seed)) not in _RESULTS:
            if solver.id not in self._solvers:
                self._solvers[solver.id] = LocalSolver(self.problem, solver)
            _, objective, seconds = self._solvers[solver.id].solve(self._data[case.instance], seed=case.seed)
            _RESULTS[key] = Result(Status.OK, seconds, [(seconds, objective)])
        return _RESULTS[key]


def instances(problem: Problem, source: Distribution, seed: int) -> list[dataset.Item]:
    """Where there is no bound, the reference is a short run of the problem's strongest solver."""
    problem = replace(problem, distributions={"quick": source})
    items = dataset.generate(problem, new_settings(problem, {"seed": seed}))
    if strong := reference_solver(problem, None):
        solver = LocalSolver(problem, strong)
        for row, instance in items:
            row.reference = solver.solve(instance.data, time_limit=REFERENCE_SECONDS)[1]
            row.reference_kind = "best-seen"
    return items


@contextlib.asynccontextmanager
async def open_run(problem: Problem, items: list[dataset.Item], **given: object) -> AsyncIterator[Context]:
    """One step at a time, so that the same seed gives the same run."""
    settings, items = new_settings(problem, {"strategy": "dyca", "lineages": 1} | given), copy.deepcopy(items)
    with tempfile.TemporaryDirectory() as folder:
        async with open_store(Path(folder), create=True) as store:
            await store.database.read("PRAGMA synchronous = OFF")
            async with store.transaction() as tx:
                dataset.install(tx, store, settings, items)
                add_first_solvers(tx, store, problem, settings, items)
            rows = await store.instances.rows()
            budget, briefing = Budget(store, settings, 0.0, _never_paused), Briefing(store, problem, settings, rows)
            model_client, evaluator = ModelClient(briefing, budget, None), InProcess(store, problem, rows, items)
            proposer = Proposer(briefing, budget, model_client)
            yield Context(settings, problem, store, evaluator, budget, briefing, model_client, proposer)


async def _never_paused() -> None:
    return
