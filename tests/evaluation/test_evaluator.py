import pytest

from heurforge.evaluation.evaluator import Evaluator
from heurforge.sandbox.pool import LocalExecutor
from heurforge.sandbox.process import ProcessSandbox
from heurforge.solvers.library import Entry
from heurforge.store.runs import Case
from heurforge.store.store import open_store
from tests.support import toy

CASE = Case(1, 0)


@pytest.fixture
async def evaluator(tmp_path):
    executor = LocalExecutor(ProcessSandbox(), toy.PROBLEM, toy.PROBLEM.dummies(), workers=1)
    async with open_store(await toy.create_run(tmp_path)) as store:
        async with store.transaction() as tx:
            store.solvers.add(tx, Entry(toy.GOOD, "user"))
        yield Evaluator(store, toy.PROBLEM, executor, await store.instances.rows())
    await executor.close()


async def test_a_stored_run_is_paired_only_with_one_that_was_made_together_with_it(evaluator):
    await evaluator.scores(toy.SEED, [CASE])
    await evaluator.pairs(toy.SEED, toy.GOOD, [CASE])
    await evaluator.store.database.write("UPDATE runs SET made = made - 3600")
    await evaluator.pairs(toy.SEED, toy.GOOD, [CASE])
    assert evaluator.executor.workers()[0].runs == 3
    assert await evaluator.store.database.value("SELECT count(*) FROM runs") == 3
    assert len(await evaluator.stored_pairs([toy.SEED.id], toy.GOOD.id, 0)) == 1


async def test_a_new_best_value_rescores_earlier_runs(evaluator):
    row = evaluator.rows[CASE.instance]
    row.reference = row.initial
    (earlier,) = await evaluator.scores(toy.SEED, [CASE])
    assert earlier.gap == 0
    best = min(score.objective for score in await evaluator.scores(toy.GOOD, [Case(1, seed) for seed in range(8)]))
    assert earlier.gap == pytest.approx(earlier.objective / best - 1) and earlier.gap > 0
    assert (await evaluator.store.instances.rows())[1].reference == best
