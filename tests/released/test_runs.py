"""Runs that release 0.1.0 wrote (see write_runs.py) open, solve, export, report and resume. Replies are scripted."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import heurforge
from tests.released import surface
from tests.support.daemon import heurforge as command
from tests.support.daemon import proposer, query
from tests.support.endpoint import ScriptedEndpoint

HERE = Path(__file__).parent
PLAIN = {"sandbox": "process", "workers": 1}
RECTANGLE = "x,y\n0,0\n4,3\n0,3\n4,0\n"
# For each run: its state, its best solver, and how many candidates, solver runs and instances it has.
WRITTEN = {
    "dash": ("stopped", "3fa7fb6ca564", 8, 43, 32),
    "dyca": ("finished", "084776e8e4e0", 9, 208, 32),
    "own": ("finished", "0e7c060ab7e5", 3, 30, 16),
}


def copy(folder, tmp_path):
    """A copy that can be written to, whatever the original's permissions."""
    run = tmp_path / "run"
    run.mkdir()
    for file in folder.iterdir():
        if file.is_file():
            shutil.copyfile(file, run / file.name)
    return run


def succeed(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def solve_and_export(run, instance, tmp_path):
    """Returns the answers of `solve` and of the export."""
    solved = json.loads(succeed("solve", instance, "--run", run, "--json", "--sandbox", "process", "--workers", 1))
    succeed("export", "--run", run, "--out", tmp_path / "export")
    line = [sys.executable, "-E", tmp_path / "export" / "solve.py", instance]
    exported = json.loads(subprocess.check_output(line, cwd=tmp_path, timeout=300))
    assert exported["solver"] == solved["solver"]
    return solved, exported


def report(run):
    succeed("report", "--run", run)
    return (run / "report.html").read_text("utf-8")


def verdicts(run):
    return {row["id"]: (row["solver"], row["status"]) for row in heurforge.results(run)}


@pytest.mark.parametrize("name", WRITTEN)
def test_a_run_opens_whole_and_reports(name, tmp_path):
    run = copy(HERE / name, tmp_path)
    state = json.loads(succeed("status", "--run", run, "--json"))
    counts = [len(heurforge.results(run, table)) for table in ("candidates", "runs", "instances")]
    assert (state["state"], state["best"], *counts) == WRITTEN[name]
    assert state["best"] in report(run)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dash", "dyca"])
def test_a_tsp_run_solves_and_exports(name, tmp_path):
    (tmp_path / "points.csv").write_text(RECTANGLE)
    solved, exported = solve_and_export(copy(HERE / name, tmp_path), tmp_path / "points.csv", tmp_path)
    assert solved["objective"] == exported["objective"] == 14


@pytest.mark.slow
def test_a_run_of_an_own_problem_solves_and_exports_without_its_file(tmp_path):
    run = copy(HERE / "own", tmp_path)
    (run / "pack.py").unlink()
    solved, exported = solve_and_export(run, run / "pack_example.txt", tmp_path)
    assert solved["objective"] == exported["objective"] > 0


def test_a_stopped_dash_run_finishes_what_was_in_flight_and_pays_for_no_reply_twice(tmp_path):
    run = copy(HERE / "dash", tmp_path)
    before, replies = verdicts(run), query(run, "SELECT id, reply FROM prompts WHERE reply IS NOT NULL")
    assert (before.pop(7), before.pop(8)) == ((None, "pending"), ("09491f7f8f2c", "pending"))
    with ScriptedEndpoint(proposer()) as server:
        state = heurforge.evolve("tsp", run, base_url=server.url, **PLAIN)
    assert (state["state"], state["evaluations"], state["failed"]) == ("finished", 10, 0)
    after = verdicts(run)
    assert {id_: after[id_][0] for id_ in before} == {id_: solver for id_, (solver, _) in before.items()}
    assert after[7][0] is not None and after[8][0] == "09491f7f8f2c"
    assert "pending" not in (after[7][1], after[8][1])
    assert set(replies) <= set(query(run, "SELECT id, reply FROM prompts"))
    assert 1 <= len(server.requests) <= 3  # candidate 7's, and at most one for each new candidate
    assert all("Prefer simple moves." in request["messages"][-1]["content"] for request in server.requests)


def test_templates_that_a_run_has_stored_still_render(tmp_path):
    """The DASH run overrides every template with the release's own text."""
    with surface.served(copy(HERE / "dash", tmp_path)) as client:
        for agent in ("discoverer", "consolidator", "compressor", "enhancer"):
            prompt = client.get(f"prompts/{agent}").json()["text"]
            assert "def improve" in prompt and "Prefer simple moves." in prompt


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dyca", "own"])
def test_a_finished_run_goes_on_under_a_higher_budget(name, tmp_path):
    run = copy(HERE / name, tmp_path)
    before = verdicts(run)
    problem = run / "pack.py" if name == "own" else "tsp"
    state = heurforge.evolve(problem, run, evaluations=len(before) + 2, **PLAIN)
    assert (state["state"], state["evaluations"], state["failed"]) == ("finished", len(before) + 2, 0)
    after = verdicts(run)
    assert all(after[id_][0] == solver for id_, (solver, _) in before.items())


@pytest.mark.slow
def test_a_models_job_shop_run_opens_solves_exports_and_reports(tmp_path):
    """The run is too large to keep here. It lies beside the public data."""
    original = Path(os.environ.get("HEURFORGE_DATA", "")).parent / "evidence" / "jobshop" / "run"
    if not original.is_dir():
        pytest.skip("needs evidence/jobshop/run beside HEURFORGE_DATA")
    run = copy(original, tmp_path)
    stored = [query(run, f"SELECT count(*) FROM {table}")[0][0] for table in ("candidates", "runs")]
    assert [len(heurforge.results(run, table)) for table in ("candidates", "runs")] == stored
    assert json.loads(succeed("status", "--run", run, "--json"))["best"] in report(run)
    (tmp_path / "jobs.txt").write_text("2 2\n0 3 1 2\n1 4 0 1\n")  # machine 1 has 6 units of work
    solved, exported = solve_and_export(run, tmp_path / "jobs.txt", tmp_path)
    assert solved["objective"] == exported["objective"] == 6
