"""A folder of instances becomes a run's splits, and can grow."""

import shutil
from collections import Counter

import numpy as np
import pytest

import heurforge
from heurforge.daemon.intake import deal
from heurforge.daemon.setup import new_settings, prepare
from heurforge.errors import InputError
from heurforge.problems.registry import builtin
from heurforge.solvers.library import Entry, Library, shipped
from heurforge.solvers.router import Router
from heurforge.store.store import open_store
from tests.support import own, toy


def write_points(folder, sizes):
    folder.mkdir()
    for index, size in enumerate(sizes):
        rows = [f"{x},{y}" for x, y in np.random.default_rng(index).random((size, 2))]
        (folder / f"day{index}.csv").write_text("\n".join(["x,y", *rows]))
    return folder


def test_each_split_gets_its_share_of_every_size():
    splits = deal(range(40), {}, seed=1)
    assert all(sorted(splits[at : at + 4]) == ["test", "train", "train", "validation"] for at in range(0, 40, 4))
    assert splits != deal(range(40), {}, seed=2)
    assert sorted(deal([5, 5, 5], {}, 0)) == ["test", "train", "validation"]
    assert deal([5], {"train": 6, "validation": 3, "test": 2}, 0) == ["test"]


async def test_a_dozen_files_start_from_the_shipped_library_and_a_copy_counts_once(tmp_path):
    files, problem = write_points(tmp_path / "files", [*range(10, 21), 450]), builtin("tsp")
    shutil.copy(files / "day0.csv", files / "day0 (copy).csv")
    settings = new_settings(problem, {"instances": str(files)})
    assert (settings.groups, settings.blocks) == (1, 24)
    async with open_store(tmp_path, create=True) as store:
        await prepare(store, problem, settings)
        assert await store.get("seed") in [entry.solver.id for entry in shipped("tsp").entries()]
    rows = await heurforge.results_async(tmp_path, "instances")
    assert Counter(row["split"] for row in rows) == {"train": 6, "validation": 3, "test": 3}
    assert {row["horizon"] for row in rows} == {1.0, 4.5}


def test_a_run_starts_as_the_shipped_library_would_serve_its_files(tmp_path, monkeypatch):
    router = Router(["log_n"], [0.0], [1.0], [[np.log(10)], [np.log(60)]], 9.0)
    library = Library(router, Entry(toy.SEED, "literature"), {1: Entry(toy.GOOD, "offline")})
    for module in ("first_solvers", "closing_test"):
        monkeypatch.setattr(f"heurforge.daemon.{module}.shipped", lambda name: library)
    monkeypatch.setattr("heurforge.daemon.wiring.reference_solver", lambda problem, seed: None)
    monkeypatch.setattr("heurforge.problems.tsp.PROBLEM", toy.PROBLEM)
    files = write_points(tmp_path / "files", [8] * 4 + [90] * 8)
    state = heurforge.evolve("tsp", tmp_path / "run", instances=files, evaluations=0, groups=2, **own.SETTINGS)
    assert state["seed"] == toy.GOOD.id
    assert list(state["specialists"].values()) == [toy.SEED.id]
    sizes = {row["name"]: row["size"] for row in heurforge.results(tmp_path / "run", "instances")}
    tested = [row for row in heurforge.results(tmp_path / "run", "runs") if row["split"] == "test"]
    assert {(8, toy.SEED.id), (90, toy.GOOD.id)} <= {(sizes[row["instance"]], row["solver"]) for row in tested}
    assert "shipped library" in state["test"]["notes"][0]


def test_all_bad_files_are_named_before_a_run_exists(tmp_path):
    files = write_points(tmp_path / "files", [5] * 6)
    (files / "day1.csv").write_text("x,y\n1,2\n3,four\n")
    (files / "day4.csv").write_bytes(b"")
    with pytest.raises(InputError, match=r"(?s)2 of the 6 files.*day1\.csv, line 3.*day4\.csv"):
        heurforge.evolve("tsp", tmp_path / "run", instances=files)
    with pytest.raises(InputError, match="at least 4"):
        heurforge.evolve("tsp", tmp_path / "run", instances=files / "day0.csv")
    (table := tmp_path / "values.csv").write_text("name,value\nother,3\n")
    with pytest.raises(InputError, match="a value for none of the instances"):
        heurforge.evolve("tsp", tmp_path / "run", instances=write_points(tmp_path / "good", [5] * 6), best_known=table)
    assert not (tmp_path / "run").exists()


def test_new_files_join_a_run_that_keeps_what_it_learned(tmp_path):
    problem, files = own.starter(tmp_path, "del generate"), own.write_packs(tmp_path / "files", range(13))
    (files / "best-known.csv").write_text("name,value\n" + "".join(f"day{n}.txt,{10**n}\n" for n in range(1, 13)))
    run = files / "run"
    first = heurforge.evolve(problem, run, instances=files, evaluations=2, **own.SETTINGS)
    assert "Only 3 held back" in first["test"]["notes"][-1]
    before, candidates = heurforge.results(run, "instances"), heurforge.results(run)
    assert sorted(row["name"] for row in before) == sorted(f"day{n}" for n in range(1, 13)), "day0 is compiled on"
    ran = {row["instance"]: row for row in heurforge.results(run, "runs")}
    assert all(row["reference"] == 10 ** int(name[3:]) for name, row in ran.items() if int(name[3:]) > 3)
    assert all(row["gap"] >= 0 for row in ran.values()), "a known value that was beaten is replaced"

    second = heurforge.evolve(problem, run, instances=own.write_packs(files, range(13, 21)), **own.SETTINGS)
    after = heurforge.results(run, "instances")
    assert [(row["name"], row["split"]) for row in after[:12]] == [(row["name"], row["split"]) for row in before]
    assert Counter(row["split"] for row in after) == {"train": 10, "validation": 5, "test": 5}
    assert (heurforge.results(run), second["best"], second["test"]["instances"]) == (candidates, first["best"], 5)
