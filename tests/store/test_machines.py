"""Run folders on machines unlike the developer's: a read-only disk, and an old SQLite."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.daemon import COMMAND
from tests.support.needs import need

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released"
pytestmark = pytest.mark.slow


def on_read_only(run, *arguments):
    """A mount, since permission bits do not bind root."""
    need(shutil.which("bwrap"), "bubblewrap")
    mount = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", run, run]
    command, env = [*mount, *COMMAND, *arguments, "--run", run], os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, capture_output=True, text=True, timeout=180, cwd=run.parent, env=env)


def test_a_read_only_run_of_an_old_format_serves_every_reader(tmp_path):
    run = shutil.copytree(RELEASED / "dash", tmp_path / "a run?")
    instance = ROOT / "examples" / "instances" / "cities.tsp"
    status = on_read_only(run, "status", "--json")
    assert json.loads(status.stdout)["tokens"] == 18_206, status.stderr
    for arguments in (["solve", instance, "--time-limit", "0.1"], ["export", "--out", "solver"], ["report"]):
        done = on_read_only(run, *arguments)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "solver" / "solve.py").is_file() and (tmp_path / "a run?-report.html").is_file()


@pytest.mark.parametrize("files", [["-wal"], ["-wal", "-shm"]])
def test_a_read_only_copy_of_a_killed_run_shows_what_is_still_in_its_log(tmp_path, files):
    original, copy = shutil.copytree(RELEASED / "dash", tmp_path / "original"), tmp_path / "copy"
    copy.mkdir()
    with contextlib.closing(sqlite3.connect(original / "run.sqlite", isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("UPDATE spend SET tokens_in = 5, tokens_out = 2")
        for suffix in ("", *files):
            shutil.copy(original / f"run.sqlite{suffix}", copy)
    status = on_read_only(copy, "status", "--json")
    assert status.returncode == 0 and json.loads(status.stdout)["tokens"] == 7, status.stderr


def installed_library():
    mapped = Path("/proc/self/maps").read_text().split()
    return next(path for path in mapped if "/libsqlite3.so" in path)


def test_runs_migrate_and_evolve_on_sqlite_3_34():
    """That of RHEL, Rocky and Alma 9. HEURFORGE_OLD_SQLITE is the path of its libsqlite3.so.0."""
    library = os.environ.get("HEURFORGE_OLD_SQLITE")
    if not library:
        pytest.skip("needs HEURFORGE_OLD_SQLITE")
    # Python may be linked to functions that the old library lacks, and that heurforge never calls.
    env = os.environ | {"LD_PRELOAD": f"{library} {installed_library()}"}
    version = subprocess.check_output([sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"], env=env)
    assert version.startswith(b"3.34")
    tests = [
        "tests/store/test_store.py",
        "tests/cli/test_inbox.py::test_answerers_at_once_get_different_prompts_and_one_reply_counts",
        "tests/released/test_spend.py",
        "tests/daemon/test_model_sources.py::test_a_cost_cap_holds_when_the_model_and_the_prices_change",
    ]
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "", *tests], env=env, cwd=ROOT, check=True, timeout=600)
