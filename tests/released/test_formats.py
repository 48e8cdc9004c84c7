"""Each folder here is a run as a released format wrote it. Never rewrite one: migrate it."""

import shutil
from pathlib import Path

import pytest

from heurforge.daemon.evolve import evolve
from heurforge.problems.registry import builtin
from heurforge.solvers.local import LocalSolver
from heurforge.store.store import open_store
from tests.support import toy

ON_KERNELS = {"tsp": "9d5fc79f3dd4", "cvrp": "2fcc40daa639", "mkp": "382fa807c9b3", "bpp": "d452462075da"}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "run")


async def test_a_run_of_format_1_opens_whole_and_goes_on(run):
    async with open_store(run) as store:
        assert len(await store.candidates.after(0)) == 12
        assert await store.database.value("SELECT count(*) FROM runs") == 188
        assert [row["text"] for row in await store.steering.guidance()] == ["Prefer simple moves."]
        assert (await store.solver("best")).solver.id == "1823bb8c686a"
    state = await evolve(toy.PROBLEM, run, {"evaluations": 14, "sandbox": "process", "workers": 1}, lambda event: None)
    assert (state["evaluations"], state["failed"]) == (14, 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ON_KERNELS)
async def test_its_solvers_still_find_their_kernels(run, name):
    async with open_store(run) as store:
        solver = (await store.solver(ON_KERNELS[name])).solver
    problem = builtin(name)
    data = problem.dummies()[0]
    objective = LocalSolver(problem, solver).solve(data)[1]
    assert problem.sign * objective < problem.sign * problem.check(data, problem.initial(data))
