"""The executor on a real scheduler and real workers."""

import asyncio
import shutil
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from distributed import LocalCluster

from heurforge.errors import InputError, SandboxError
from heurforge.problems.base import Instance
from heurforge.problems.loading import load_problem
from heurforge.sandbox.base import Job, MachineGone
from heurforge.sandbox.cluster import connect as connecting
from heurforge.sandbox.cluster.connect import connect
from heurforge.sandbox.conformance import conformance
from heurforge.sandbox.executors import open_executor
from heurforge.solvers.solver import Solver
from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.daemon import alive, until
from tests.support.needs import need


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    need(psutil.cpu_count() >= 2, "two cores")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers("a", "b")
        yield cluster


def opened(cluster, problem=toy.PROBLEM, notify=print, sandbox="process"):
    options = {"trusted": False, "notify": notify, "sandbox": sandbox, "scheduler": cluster.address}
    return open_executor(problem, problem.dummies(), **options)


def job(index=0, idle=0):
    return Job(Solver(toy.MECHANISM, toy.schedule(idle=idle)), toy.instance(index), 0, 5.0)


def sandboxes(cluster):
    return alive(c for name in "ab" for c in psutil.Process(cluster.processes[name].pid).children(recursive=True))


async def test_passes_the_conformance_suite(cluster):
    need(shutil.which("bwrap"), "bubblewrap")

    async def factory(problem, limits):
        options = {"trusted": False, "notify": print, "sandbox": "bubblewrap", "limits": limits}
        executor = await connect(cluster.address, problem, problem.dummies(), **options)
        assert sorted(worker.name for worker in executor.workers()) == ["a", "b"]
        return executor

    checks = [check async for check in conformance(factory, isolated=True)]
    assert len(checks) > 20
    assert [check for check in checks if not check.passed] == []
    assert not sandboxes(cluster)


def test_the_test_cluster_listens_on_loopback_only(cluster):
    sockets = [s for process in cluster.processes.values() for s in psutil.Process(process.pid).net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


async def test_a_worker_gets_each_instance_once_compiles_once_and_has_its_own_core(cluster):
    def deliveries():
        return [cluster.log(name).count("function 'deliver'") for name in "ab"]

    before = deliveries()
    async with opened(cluster) as executor:
        pairs = await asyncio.gather(*(executor.run([job(n % 2, 20), job(n % 2)]) for n in range(16)))
        assert all(first.ok and first.machine == second.machine for first, second in pairs)
        machines = {first.machine for first, _ in pairs}
        assert len(machines) == 2
        for machine in machines:
            assert {r.machine for r in await executor.run([job(0), job(1)], machine)} == {machine}
        assert [worker.compilations for worker in executor.workers()] == [1, 1]
        assert sum(worker.runs for worker in executor.workers()) == 36
        assert sorted({tuple(process.cpu_affinity()) for process in sandboxes(cluster)}) == sorted(
            (int(machine.split()[-1]),) for machine in machines
        )
        with pytest.raises(MachineGone):
            await executor.run([job()], "elsewhere")
    assert deliveries() == [count + 2 for count in before]


async def test_a_users_problem_travels_without_its_file(cluster, tmp_path):
    for name in ("flowshop.py", "flowshop_seed.py"):
        shutil.copy(Path(__file__).parents[2] / "examples" / name, tmp_path)
    problem = load_problem(tmp_path / "flowshop.py")
    shutil.rmtree(tmp_path)
    source = "from heurforge.solvers.contract import operator\n@operator()\ndef setup(state):\n"
    solver = Solver(source + "    state.offer(state.initial, 0.0)\n", {"stop": {"seconds": 1}})
    data = problem.dummies()[0]
    async with opened(cluster, problem) as executor:
        (result,) = await executor.run([Job(solver, Instance("one", data), 0, 5.0)])
    assert result.objective == problem.check(data, problem.initial(data))
    assert not sandboxes(cluster)


async def test_workers_end_the_sandboxes_of_a_daemon_that_has_died(cluster, monkeypatch):
    monkeypatch.setattr(connecting, "LEASE_SECONDS", 3.0)
    async with opened(cluster) as executor:
        await executor.run([job()])
        assert sandboxes(cluster)
        until(lambda: not sandboxes(cluster))  # blocks the loop, so that nothing renews the leases


async def test_workers_with_another_version_or_no_sandbox_are_refused_by_name(tmp_path):
    need(shutil.which("bwrap"), "bubblewrap")
    (old := tmp_path / "old.py").write_text("import heurforge\nheurforge.__version__ = '0.0.0'\n")
    said = []
    with Cluster(tmp_path) as cluster:
        cluster.add_workers("old", options=["--preload", old])
        cluster.add_workers("bare", env={"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"})
        with pytest.raises(SandboxError, match=r"Worker bare is refused. .* needs an isolated sandbox"):
            async with opened(cluster, sandbox="auto"):
                pass
        cluster.add_workers("good")
        async with opened(cluster, notify=said.append, sandbox="bubblewrap") as executor:
            results = await asyncio.gather(*(executor.run([job()]) for _ in range(6)))
            assert all(result.ok for (result,) in results)
            assert [(worker.name, worker.runs) for worker in executor.workers()] == [("good", 6)]
    assert any("Worker old is refused. It has heurforge 0.0.0" in text for text in said)


async def test_a_scheduler_without_heurforge_is_named(tmp_path):
    (absent := tmp_path / "absent.py").write_text("import sys\nsys.modules['heurforge'] = None\n")
    with Cluster(tmp_path, "--preload", absent) as cluster, pytest.raises(SandboxError, match="has no heurforge"):
        await connect(cluster.address, toy.PROBLEM, [], trusted=True, notify=print)


BREAKS = """
from heurforge.sandbox.process import ProcessSandbox

def start(*_):
    raise OSError("out of order")

ProcessSandbox.start = start
"""


async def test_jobs_leave_a_worker_whose_sandbox_is_broken_for_one_that_joins_later(tmp_path):
    (breaks := tmp_path / "breaks.py").write_text(BREAKS)
    said = []
    with Cluster(tmp_path) as cluster:
        cluster.add_workers("broken", options=["--preload", breaks])
        async with opened(cluster, notify=said.append) as executor:
            running = asyncio.gather(*(executor.run([job()]) for _ in range(4)))
            await asyncio.to_thread(cluster.add_workers, "sound")
            assert all(result.ok for (result,) in await running)
    assert any("Worker broken is refused" in text and "out of order" in text for text in said)


@pytest.mark.parametrize("address", ["", "127.0.0.1", "http://127.0.0.1:8786", "tcp://127.0.0.1:port", ":8786"])
async def test_a_mistyped_address_is_explained(address):
    with pytest.raises(InputError, match="--scheduler takes an address such as"):
        await connect(address, toy.PROBLEM, [], trusted=True, notify=print)


async def test_an_adaptive_cluster_with_no_worker_is_given_work_and_grows(tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    options = {"n_workers": 0, "threads_per_worker": 1, "protocol": "tcp://", "local_directory": str(tmp_path)}
    async with LocalCluster(processes=False, asynchronous=True, **loopback, **options) as adaptive:
        adaptive.adapt(minimum=0, maximum=1)
        async with opened(SimpleNamespace(address=adaptive.scheduler_address)) as executor:
            assert executor.workers() == []
            (result,) = await asyncio.wait_for(executor.run([job()], same_core=True), 120)
    assert result.ok
