"""A user's problem is solved with or without a run, and an answer that may mislead says so."""

import json
import subprocess
import sys

import pytest

import heurforge
from tests.support import own
from tests.support.daemon import heurforge as command

ITEMS = {"profits": [6, 5, 1], "weights": [3, 3, 5], "capacity": 6}
FRACTIONAL = {"profits": [6.5, 5.5, 1.5], "weights": [3.0, 2.5, 5.0], "capacity": 5.5}
IDLE = "@operator()\ndef fill(state):\n    pass"
ONLY_IF_COMPILED = """
from numba import njit

total = njit(lambda values: values.sum())
greedy_fill = fill


@operator()
def fill(state):
    compiled = len(total.signatures)
    total(state.instance["profits"])
    if len(total.signatures) > compiled:
        state.finish()
    else:
        greedy_fill(state, 0.0)
"""
"""A seed that offers nothing in a run during which it has to compile."""


def test_without_a_run_the_files_seed_solves(tmp_path):
    result = heurforge.solve(ITEMS, problem=own.starter(tmp_path))
    assert (result.objective, result.solution, result.only_initial) == (11, [1, 1, 0], False)


def test_a_result_that_is_only_the_initial_solution_says_so(tmp_path):
    record = heurforge.solve(ITEMS, problem=own.starter(tmp_path, seed=IDLE)).record()
    assert (record["objective"], record["only_initial"]) == (0, True)


def test_without_a_run_there_is_no_solver_but_the_seed(tmp_path):
    file = own.starter(tmp_path)
    with pytest.raises(heurforge.HeurforgeError, match="only its seed solver"):
        heurforge.solve(ITEMS, problem=file, solver="strong")
    own.append(file, "SEED = None")
    with pytest.raises(heurforge.HeurforgeError, match="no seed solver"):
        heurforge.solve(ITEMS, problem=file)


@pytest.mark.slow
def test_a_solver_for_integers_is_compiled_for_fractions_before_it_runs(tmp_path):
    file = own.starter(tmp_path, seed=ONLY_IF_COMPILED)
    results = heurforge.solve_all([FRACTIONAL, ITEMS], problem=file, workers=1)
    assert [result.objective for result in results] == [12, 11]
    assert command("export", "--problem", file, "--out", tmp_path / "out").returncode == 0
    script = f"from solve import solve; print([solve(each).objective for each in {[ITEMS, FRACTIONAL]}])"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "out", text=True) == "[11, 12]\n"


@pytest.mark.slow
def test_the_commands_and_an_export_take_an_encoding(tmp_path):
    file, folder = own.starter(tmp_path), own.write_packs(tmp_path / "files", range(8))
    for path in folder.iterdir():
        path.write_text(path.read_text(), "utf-16")
    day, run, flag = folder / "day0.txt", tmp_path / "run", ("--encoding", "utf-16")
    heurforge.evolve(
        file, run, instances=folder, encoding="utf-16", evaluations=0, time_limit=0.3, groups=1, **own.SETTINGS
    )
    assert "--encoding" in command("solve", day, "--run", run).stderr
    objective = json.loads(command("solve", day, "--run", run, "--json", *flag).stdout)["objective"]
    assert objective == heurforge.solve(day, run=run, encoding="utf-16").objective > 0
    command("export", "--run", run, "--out", tmp_path / "out")
    exported = subprocess.check_output([sys.executable, tmp_path / "out" / "solve.py", day, *flag])
    assert json.loads(exported)["objective"] == objective


@pytest.mark.slow
def test_a_run_says_when_its_problems_file_has_changed(tmp_path, caplog):
    file, run = own.starter(tmp_path), tmp_path / "run"
    heurforge.evolve(file, run, evaluations=0, time_limit=0.3, **own.SETTINGS)

    def warned(**options):
        caplog.clear()
        heurforge.retrieve(ITEMS, run=run, **options)
        return "has changed" in caplog.text

    assert not warned() and not warned(problem=file)
    own.append(file, "def check(instance, solution): return 0")
    assert warned()
    done = command("solve", tmp_path / "pack_example.txt", "--run", run, "--json")
    assert f"{file} has changed" in done.stderr and json.loads(done.stdout)["objective"] > 0
    (moved := tmp_path / "moved").mkdir()
    for name in ("pack.py", "pack_seed.py"):
        (tmp_path / name).rename(moved / name)
    assert not warned()
    assert warned(problem=moved / "pack.py")
