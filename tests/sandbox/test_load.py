"""Load is measured, and nothing else is. The live tests assert only what more load on the machine cannot undo."""

import contextlib
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from heurforge.sandbox import conformance as suite
from heurforge.sandbox.base import Job, Limits
from heurforge.sandbox.harness.load import Usage, waited
from heurforge.sandbox.pool import LocalExecutor
from heurforge.sandbox.process import ProcessSandbox
from tests.sandbox import test_replay
from tests.support import toy
from tests.support.needs import need_sandbox

NOTHING = Usage(*np.zeros(len(Usage._fields)))._replace(wall=1.0)
CASES = {
    "alone": ({"solver_ran": 1.0}, 0.0),
    "sharing its core": ({"solver_ran": 0.5, "solver_delay": 0.5}, 0.5),
    "throttled on an idle core": ({"solver_ran": 0.2, "solver_delay": 0.8, "idle": 0.8}, 0.8),
    "asleep": ({"idle": 1.0}, 0.0),
    "asleep while another process runs": ({}, 0.0),
    "asleep while the core is stolen": ({"steal": 0.5}, 0.0),
    "waking all the time": ({"solver_ran": 0.1, "solver_delay": 0.1, "starts": 10_000, "idle": 0.9}, 0.0),
    "offering all the time": ({"solver_ran": 0.6, "solver_delay": 0.4, "supervisor_ran": 0.4}, 0.0),
    "offering, then asleep": (
        {"solver_ran": 0.3, "solver_delay": 0.2, "supervisor_ran": 0.2, "supervisor_delay": 0.3, "idle": 0.5},
        0.0,
    ),
    "taking turns with the supervisor, under load": (
        {"solver_ran": 0.25, "solver_delay": 0.3, "supervisor_ran": 0.25, "supervisor_delay": 0.3},
        0.49,
    ),
    "stolen from": ({"solver_ran": 0.7, "steal": 0.31}, 0.3),
    "stolen from, where that counts as running": ({"solver_ran": 1.0, "steal": 0.31}, 0.3),
    "a short run in which a tick of steal falls": ({"wall": 0.004, "solver_ran": 0.004, "steal": 0.01}, 0.0),
    "a short run that shares its core": ({"wall": 0.006, "solver_ran": 0.002, "solver_delay": 0.004}, 0.004),
}


@pytest.mark.parametrize(("usage", "expected"), CASES.values(), ids=CASES)
def test_what_counts_as_waiting(usage, expected):
    run = NOTHING._replace(**usage)
    assert waited(run, run) == pytest.approx(expected, abs=1e-9)


def test_the_hosts_simulator_is_not_load():
    run = NOTHING._replace(solver_ran=0.4, solver_delay=0.6)
    assert (waited(run, run), waited(run, run, simulating=0.6)) == pytest.approx((0.6, 0.0))


@contextlib.contextmanager
def rivals(executor, count):
    """Busy processes on the worker's core. Linux may share a core by session, so each has its own."""
    core = int(executor.workers()[0].name.split()[-1])
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            rival = stack.enter_context(subprocess.Popen([sys.executable, "-Sc", "while 1: 0"], start_new_session=True))
            stack.callback(rival.kill)
            os.sched_setaffinity(rival.pid, {core})
        yield


@pytest.mark.slow
@pytest.mark.parametrize("name", ["process", "bubblewrap", "docker"])
async def test_a_busy_solver_waits_under_load_even_if_it_fails_and_a_sleeping_one_does_not(name):
    bodies = [f"state.offer({suite.GOOD}, 4.0)\nwhile True: pass", "while True: pass", "time.sleep(9)"]
    jobs = [Job(suite.solver(body), suite.SQUARE, 0, 1.0) for body in bodies]
    executor = LocalExecutor(need_sandbox(name), toy.PROBLEM, toy.PROBLEM.dummies(), workers=1)
    try:
        with rivals(executor, 1):
            busy, silent, asleep = await executor.run(jobs)
    finally:
        await executor.close()
    assert [(r.status, r.seconds) for r in (busy, silent, asleep)] == [("ok", 1.0), ("timeout", 1.0), ("timeout", 1.0)]
    assert min(busy.waited, silent.waited) > 0.25 > asleep.waited


@pytest.mark.slow
async def test_a_replay_is_the_same_under_load(executor):
    job = test_replay.job("until = time.time() + 0.01\nwhile time.time() < until:\n    move(state)")
    (quiet,) = await executor.run([job])
    with rivals(executor, 2):
        (loaded,) = await executor.run([job])
    assert quiet.offers == loaded.offers != ""


@pytest.mark.slow
async def test_load_uses_up_neither_the_compile_limit_nor_the_hosts_patience(monkeypatch):
    executor = LocalExecutor(ProcessSandbox(), toy.PROBLEM, [], workers=1, limits=Limits(compile_seconds=1.2))

    def job(top):
        return Job(suite.solver("pass", top), suite.SQUARE, 0, 10.0)

    slow = job("until = time.process_time() + 0.8\nwhile time.process_time() < until: pass")
    endless, asleep = job("while True: pass"), job("time.sleep(99)")
    try:
        await executor.run([job("")])
        monkeypatch.setattr("heurforge.sandbox.worker.PATIENCE", 1.5)
        with rivals(executor, 3):
            (result,) = await executor.run([slow])
        assert result.ok, result.error
        monkeypatch.undo()
        with rivals(executor, 1):
            results = await executor.run([endless, endless, asleep, replace(asleep, seed=1)])
    finally:
        await executor.close()
    assert {result.status for result in results} == {"timeout"}
    assert [result.waited > 0 for result in results] == [True, True, False, False]
    assert executor.workers()[0].compilations == 2 + 2 + 1, "only the timeout with no load in it is remembered"
