"""Whatever happens to the cache, it is rebuilt once and the solver is not blamed."""

import pickle
import shutil

import pytest

from heurforge.sandbox.base import Job
from heurforge.sandbox.harness import kernel_cache
from heurforge.sandbox.pool import LocalExecutor
from heurforge.solvers.cache import kernel_folder
from heurforge.solvers.solver import Solver
from tests.support import toy
from tests.support.needs import need_sandbox

SOURCE = """
from heurforge.solvers.contract import operator
from heurforge.solvers.kernels import geometry

@operator()
def setup(state):
    space = geometry.space(state.instance)
    if state.seed:  # so the kernel is read from the cache on the clock, and not in the rehearsal
        state.offer(state.initial, geometry.tour_length(space, state.initial))
    assert state.seed != 2, "its own fault"
"""


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """A package's folder with one made-up function in it."""
    monkeypatch.setenv("HEURFORGE_CACHE", str(tmp_path))
    folder = kernel_folder("geometry")
    folder.mkdir(parents=True)
    (folder / "f.nbi").write_bytes(pickle.dumps("version") + pickle.dumps({"key": "f.1.nbc"}))
    (folder / "f.1.nbc").write_bytes(pickle.dumps(b"machine. code."))
    kernel_cache.write_manifest("geometry")
    return folder


@pytest.mark.parametrize("name", ["f.nbi", "f.1.nbc", "ready-*"])
def test_a_file_that_is_cut_anywhere_zeroed_or_gone_is_noticed(folder, name):
    (path,) = folder.glob(name)
    whole = path.read_bytes()
    assert kernel_cache.build_time("geometry")
    for damaged in [whole[:length] for length in range(len(whole))] + [bytes(len(whole))]:
        path.write_bytes(damaged)
        assert kernel_cache.build_time("geometry") is None
    path.unlink()
    assert kernel_cache.build_time("geometry") is None


def test_an_index_that_has_grown_is_sound(folder):
    before = kernel_cache.build_time("geometry")
    (folder / "f.nbi").write_bytes(pickle.dumps("version") + pickle.dumps({"key": "f.1.nbc", "more": "f.2.nbc"}))
    assert kernel_cache.build_time("geometry") == before is not None


def test_a_cache_for_another_processor_does_not_count(folder, monkeypatch):
    monkeypatch.setattr(kernel_cache, "_target", kernel_cache._target.__wrapped__)
    assert kernel_cache.build_time("geometry")
    monkeypatch.setattr(kernel_cache, "_processor", lambda: "flags : sse2")
    assert kernel_cache.build_time("geometry") is None


@pytest.mark.slow
async def test_a_cache_that_is_damaged_under_a_run_is_rebuilt_once(monkeypatch, tmp_path):
    monkeypatch.setenv("HEURFORGE_CACHE", str(tmp_path))
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    said = []
    executor = LocalExecutor(
        need_sandbox("bubblewrap"), toy.PROBLEM, toy.PROBLEM.dummies(), workers=1, notify=said.append
    )

    async def statuses(*seeds):
        solver = Solver(SOURCE, {"stop": {"seconds": 30}})
        results = await executor.run([Job(solver, toy.instance(), seed, 30.0) for seed in seeds])
        return [result.status for result in results], len(said)

    try:
        assert await statuses(1, 2) == (["ok", "crash"], 1)
        for path in kernel_folder("geometry").glob("*tour_length*"):
            path.write_bytes(path.read_bytes()[:100])
        assert await statuses(1, 1, 2) == (["ok", "ok", "crash"], 2)
        shutil.rmtree(tmp_path / "kernels")
        assert await statuses(1, 1) == (["ok", "ok"], 3)
    finally:
        await executor.close()
