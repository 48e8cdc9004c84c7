import os
import signal
from pathlib import Path

import pytest

from heurforge.errors import SandboxError
from heurforge.problems.registry import builtin
from heurforge.sandbox import conformance as suite
from heurforge.sandbox.base import Job
from heurforge.sandbox.choose import choose_sandbox
from heurforge.sandbox.docker import OWNER
from heurforge.sandbox.pool import LocalExecutor
from heurforge.sandbox.process import ProcessSandbox
from heurforge.solvers.solver import Solver
from tests.support import toy
from tests.support.needs import need_sandbox


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for path in tasks for word in path.read_text().split()]
    return [*children, *(further for child in children for further in descendants(child))]


def factory_for(sandbox, started):
    class Watched(LocalExecutor):
        async def close(self):
            started.update(descendants(os.getpid()))
            await super().close()

    async def factory(problem, limits):
        return Watched(sandbox, problem, problem.dummies(), workers=1, limits=limits)

    return factory


@pytest.mark.parametrize("name", ["process", "bubblewrap", "docker"])
async def test_every_check_passes_and_nothing_is_left_behind(name):
    sandbox, before, started = need_sandbox(name), set(descendants(os.getpid())), set()
    checks = [check async for check in suite.conformance(factory_for(sandbox, started), isolated=sandbox.isolated)]
    assert [check for check in checks if not check.passed] == []
    assert len(checks) == (26 if name == "process" else 30)
    assert [pid for pid in started - before if Path(f"/proc/{pid}").exists()] == []
    if name == "docker":
        owners = [c["Labels"][OWNER] for c in sandbox._client.api.containers(all=True, filters={"label": OWNER})]
        assert [owner for owner in owners if owner.endswith(f":{os.getpid()}")] == []
    else:
        assert started - before


async def test_the_isolation_checks_can_fail():
    executor = await factory_for(ProcessSandbox(), set())(builtin("tsp"), suite.LIMITS)
    try:
        failed = {check.name async for check in suite._isolation(executor) if not check.passed}
    finally:
        await executor.close()
    assert {"hides the user's files", "cannot write to the kernel cache"} <= failed


async def test_a_new_schedule_compiles_nothing(executor):
    short, long = await executor.run([Job(solver, toy.instance(), 0, 5.0) for solver in (toy.SEED, toy.GOOD)])
    assert long.objective < short.objective
    assert (executor.workers()[0].runs, executor.workers()[0].compilations) == (2, 1)


async def test_a_fault_of_the_sandbox_reruns_the_job(executor):
    before, job = set(descendants(os.getpid())), Job(toy.GOOD, toy.instance(), 0, 5.0)
    (first,) = await executor.run([job])
    os.kill(next(pid for pid in descendants(os.getpid()) if pid not in before), signal.SIGKILL)
    (second,) = await executor.run([job])
    assert second.ok and second.objective == first.objective


async def test_more_mechanisms_than_a_worker_keeps(executor, monkeypatch):
    monkeypatch.setattr("heurforge.sandbox.worker.LOADED_MECHANISMS", 2)
    solvers = [Solver(f"{toy.MECHANISM}\nNUMBER = {k % 3}\n", toy.GOOD.schedule) for k in range(4)]
    results = await executor.run([Job(solver, toy.instance(), 0, 5.0) for solver in solvers])
    assert len({result.objective for result in results}) == 1 and executor.workers()[0].compilations == 4


def test_model_written_code_gets_no_plain_process_unasked(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    assert choose_sandbox("auto", trusted=True, notify=print).name == "process"
    assert choose_sandbox("process", trusted=False, notify=print).name == "process"
    with pytest.raises(SandboxError, match="Install Docker or bubblewrap"):
        choose_sandbox("auto", trusted=False, notify=print)
