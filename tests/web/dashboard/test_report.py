from heurforge.store.store import open_store
from heurforge.web.dashboard.report import report
from tests.support.daemon import heurforge
from tests.support.web import finished_run


async def test_a_report_runs_none_of_the_runs_problem_file(tmp_path):
    async with open_store(finished_run(tmp_path / "run")) as store:
        source = f"open({str(tmp_path / 'ran')!r}, 'w')"
        await store.set("problem", {"name": "theirs", "source": source, "maximise": False})
        assert '"curves":{"runs":' in await report(store, 4)
    assert not (tmp_path / "ran").exists()


def test_a_report_does_not_overwrite_the_database(tmp_path):
    database = finished_run(tmp_path / "run") / "run.sqlite"
    done = heurforge("report", "--run", database.parent, "--out", database)
    assert done.returncode == 1 and ".html" in done.stderr and database.read_bytes().startswith(b"SQLite")
