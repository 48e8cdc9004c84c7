"""Which runs are made again. `benchmarks.load` puts real load on whole runs."""

import pytest

from heurforge.errors import InputError
from heurforge.evaluation import load
from heurforge.solvers.result import Result, Status

CLEAN, DISTURBED = Result(Status.OK, 1.0, waited=0.1), Result(Status.OK, 1.0, waited=0.4)
TIMEOUT, STARVED = Result(Status.TIMEOUT, 1.0), Result(Status.TIMEOUT, 1.0, waited=0.9)


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.delenv(load.VARIABLE)
    monkeypatch.setattr(load, "PAUSE_SECONDS", 0)

    def make(*results):
        left, asked, events = list(results), [], []

        async def run(jobs, machine):
            asked.extend(jobs)
            return [left.pop(0) for _ in jobs]

        async def announce(kind, text):
            events.append(kind)

        return load.CleanRuns(run, announce), asked, events

    return make


@pytest.mark.parametrize(
    "results", [[CLEAN], [DISTURBED, CLEAN], [TIMEOUT, CLEAN], [TIMEOUT, TIMEOUT], [STARVED, STARVED, TIMEOUT, CLEAN]]
)
async def test_a_run_counts_when_it_had_its_core_and_a_timeout_when_it_comes_twice(scripted, results):
    runs, asked, _ = scripted(*results)
    assert await runs.run(["job"]) == results[-1:] and len(asked) == len(results)


async def test_a_partner_that_waited_for_the_load_to_end_is_made_again_too(scripted):
    fresh = Result(Status.OK, 2.0)
    runs, asked, _ = scripted(CLEAN, DISTURBED, DISTURBED, DISTURBED, fresh, CLEAN)
    assert await runs.run(["a", "b"]) == [fresh, CLEAN] and asked == ["a", "b", "b", "b", "a", "b"]


async def test_a_busy_machine_is_announced_once_and_so_is_its_end(scripted):
    runs, _, events = scripted(*[DISTURBED] * 20, *[CLEAN] * 8)
    await runs.run(["job"])
    assert (runs.busy, runs.disturbed, events) == (True, 20, ["busy"])
    await runs.run(["job"] * 7)
    assert (runs.busy, events) == (False, ["busy", "free"])


@pytest.mark.parametrize("text", ["much", "-1", "2", "nan"])
def test_a_bad_share_is_refused(monkeypatch, text):
    monkeypatch.setenv(load.VARIABLE, text)
    with pytest.raises(InputError, match=load.VARIABLE):
        load.tolerated_load()
