"""Which worker gets which job. The workers here only note it down."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from heurforge.sandbox import pool
from heurforge.sandbox.base import Job
from heurforge.solvers.solver import Solver
from tests.support import toy

BLOCKS = -1


def job(mechanism, seed=0):
    return Job(Solver(f"{toy.MECHANISM}\nNAME = {mechanism!r}\n", toy.SEED.schedule), toy.instance(), seed, 1.0)


@pytest.fixture
async def two(monkeypatch, tmp_path):
    """Two workers. A result is (core, seed), and the seed `BLOCKS` holds its worker until `release`."""
    release, started = threading.Event(), []

    class Worker:
        def __init__(self, sandbox, core, *_):
            self.core, self.machine, self.loaded, self.close = core, "here", {}, release.set

        def run(self, job):
            started.append(job.seed)
            self.loaded[job.solver.mechanism_id] = None
            if job.seed == BLOCKS:
                release.wait()
            return self.core, job.seed

    monkeypatch.setenv("HEURFORGE_CACHE", str(tmp_path))
    monkeypatch.setattr(pool, "Worker", Worker)
    executor = pool.LocalExecutor(SimpleNamespace(cores=lambda: [0, 1]), toy.PROBLEM, [])
    yield SimpleNamespace(run=executor.run, release=release.set, started=started)
    await executor.close()


async def test_same_core_keeps_the_order_and_the_worker_and_the_default_uses_both(two):
    jobs = [job("ab"[seed % 2], seed) for seed in range(6)]
    cores, _ = zip(*await two.run(jobs, same_core=True), strict=True)
    assert len(set(cores)) == 1 and two.started == list(range(6))
    assert {core for core, _ in await two.run(jobs)} == {0, 1}
    assert await two.run([], same_core=True) == []


async def test_a_batch_goes_where_its_mechanisms_are_compiled(two):
    (home_of_a, _), (home_of_b, _) = await two.run([job("a"), job("b")])
    for name, home in [("b", home_of_b), ("b", home_of_b), ("a", home_of_a), ("a", home_of_a)]:
        assert await two.run([job(name), job(name)], same_core=True) == [(home, 0)] * 2


async def test_a_job_whose_worker_is_busy_neither_idles_a_core_nor_starves(two):
    blocked = asyncio.ensure_future(two.run([job("a", BLOCKS)]))
    await asyncio.sleep(0)
    await two.run([job("b", 99), job("a", 100), *(job("b", seed) for seed in range(20))])
    order = two.started[two.started.index(99) + 1 :]
    assert order.index(100) == pool.MAX_OVERTAKEN
    assert not blocked.done()
    two.release()
    await blocked


async def test_a_cancelled_batch_stops_after_the_job_in_hand(two):
    batch = asyncio.ensure_future(two.run([job("a", BLOCKS), job("a", 1)], same_core=True))
    await asyncio.sleep(0)
    batch.cancel()
    two.release()
    while len({core for core, _ in await two.run([job("a"), job("a")])}) < 2:
        pass
    assert 1 not in two.started
