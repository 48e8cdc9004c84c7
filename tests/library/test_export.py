"""An export runs where only numpy and numba can be imported, and answers as heurforge does."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

import heurforge
from heurforge.errors import InputError
from heurforge.library.export import export
from heurforge.library.retriever import Retriever
from heurforge.library.solving import Service
from heurforge.problems.registry import builtin
from heurforge.solvers.library import Entry, Library, response, shipped
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.router import Router
from heurforge.solvers.solver import Solver
from heurforge.store.solvers import Member
from heurforge.store.store import open_store
from tests.support import own, toy
from tests.support.daemon import heurforge as command

EXAMPLES = Path(__file__).parents[2] / "examples" / "instances"


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """Runs a Python without its site-packages, but with links to numpy, numba and numba's compiler."""
    site = tmp_path_factory.mktemp("site")
    for package in map(distribution, ("numpy", "numba", "llvmlite")):
        for name in {file.parts[0] for file in package.files} - {".."}:
            (site / name).symlink_to(package.locate_file(name))
    environment = {key: os.environ[key] for key in ("HOME", "HEURFORGE_CACHE") if key in os.environ}

    def python(*arguments):
        line, env = [sys.executable, "-S", *map(str, arguments)], environment | {"PYTHONPATH": str(site)}
        return subprocess.run(line, capture_output=True, text=True, cwd=site, env=env, timeout=300)

    assert all(python("-c", f"import {name}").returncode for name in ("heurforge", "scipy"))
    return python


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) | {"seconds": 0} for line in done.stdout.splitlines()]


async def give_specialists(run, files, *, by_behaviour):
    """A specialist for each of two groups, one around each file."""
    async with open_store(run) as store:
        mechanism = (await store.solver("seed")).solver.mechanism
        solvers = [
            Solver(
                mechanism, {"loop": [{"op": "fill", "knobs": {"noise": noise}}], "stop": {"seconds": 9, "rounds": 1}}
            )
            for noise in (0.0, 1.0)
        ]
        for group, solver in enumerate(solvers):
            async with store.transaction() as tx:
                store.solvers.add(tx, Entry(solver, "user"))
                store.solvers.place(tx, group, [Member(solver.id)])
        names, profiles = [solver.id for solver in solvers], [{"items": 10}, {"items": 70}]
        if by_behaviour:
            tried = [await heurforge.solve_all_async(files, run=run, solver=name, workers=1) for name in names]
            profiles = [response(names, [-result.objective for result in pair]) for pair in zip(*tried, strict=True)]
            await store.set("anchors", names)
        features = list(profiles[0])
        router = {"features": features, "mean": [0] * len(features), "scale": [1] * len(features), "radius": 9}
        await store.set("router", router | {"prototypes": [list(profile.values()) for profile in profiles]})
    return names


@pytest.mark.parametrize("by_behaviour", [False, True])
def test_an_export_of_a_moved_run_picks_the_specialist_that_retrieve_names(tmp_path, bare, by_behaviour):
    (first := tmp_path / "first").mkdir()
    files = sorted(own.write_packs(tmp_path / "files", [0, 60]).iterdir())
    heurforge.evolve(own.starter(first, "print('hello')"), first / "run", evaluations=0, **own.SETTINGS)
    run = shutil.move(first / "run", tmp_path / "moved run")
    shutil.rmtree(first)
    names = asyncio.run(give_specialists(run, files, by_behaviour=by_behaviour))
    assert "no sandbox" in command("export", "--run", run, "--out", tmp_path / "out").stdout
    answers = lines(bare(tmp_path / "out" / "solve.py", *files))
    assert [answer["solver"] for answer in answers] == names
    assert [heurforge.retrieve(file, run=run)["solver"] for file in files] == names
    assert answers == lines(command("solve", *files, "--run", run, "--json", "--workers", 1))


def test_without_a_specialist_nothing_is_probed(tmp_path):
    library = Library(Router(), Entry(toy.GOOD, "user"), anchors=[Entry(toy.SEED, "offline")])
    service = Service(Retriever(toy.PROBLEM, library, []), executor=None)
    assert asyncio.run(service.route(toy.instance()))[0].entry is library.generalist
    assert export(toy.PROBLEM, library, tmp_path).entries() == [library.generalist]


def test_a_shipped_library_exports_with_its_readers_and_kernels(tmp_path, bare):
    assert command("export", "--problem", "bpp", "--out", tmp_path).returncode == 0
    parcels = EXAMPLES / "parcels.txt"
    arguments = (parcels, "--sample", parcels)
    assert lines(bare(tmp_path / "solve.py", *arguments)) == lines(command("solve", *arguments, "--json"))
    refused = bare(tmp_path / "solve.py", EXAMPLES / "cities.tsp")
    assert (refused.returncode, refused.stdout, refused.stderr[:6]) == (1, "", "error:")


@pytest.mark.parametrize("name", ["tsp", "cvrp", "mkp"])
def test_every_export_holds_all_that_it_imports(tmp_path, bare, name):
    export(builtin(name), shipped(name), tmp_path)
    kernels = f"import solve, heurforge.solvers.kernels.{name}"
    done = bare("-c", f"import sys; sys.path.insert(0, sys.argv[1]); {kernels}", tmp_path)
    assert done.returncode == 0, done.stderr


def test_an_export_replaces_nothing(tmp_path):
    (tmp_path / "solve.py").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        export(builtin("tsp"), shipped("tsp"), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_solver_that_overwrites_its_instance_is_checked_against_the_original():
    source = toy.MECHANISM.replace("    state.tour = state.rng", "    points *= 0\n    state.tour = state.rng")
    data = toy.instance().data
    tour, length, _ = LocalSolver(toy.PROBLEM, Solver(source, toy.GOOD.schedule), [data]).solve(data)
    assert length == toy.PROBLEM.check(toy.instance().data, tour) > 0
