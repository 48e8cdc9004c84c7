"""Whole runs whose solvers' true worth is known: the replies are scripted, and the solver runs simulated."""

import asyncio
import contextlib
import re
import time

import pytest

from benchmarks import calibration
from benchmarks.calibration import ROWS, code, mechanism
from heurforge.daemon.evolve import evolve
from heurforge.llm.types import Reply
from heurforge.store.store import open_store
from tests.support.daemon import count
from tests.support.endpoint import ScriptedEndpoint, in_turn

ONLY_DISCOVERY = ["mcl", "ssl-1", "ssl-2"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    @contextlib.asynccontextmanager
    async def open_executor(*arguments, **options):
        yield calibration.Simulated(0)

    monkeypatch.setattr("heurforge.daemon.wiring.open_executor", open_executor)

    async def run(script=None, instances=(24, 12), **given):
        with ScriptedEndpoint(script) as server:
            source = {"model": "scripted", "base_url": server.url} if script else {"model": "inbox"}
            flags = source | {"without": ONLY_DISCOVERY, "lineages": 1} | given
            state = await evolve(calibration.problem(*instances), tmp_path, flags, lambda event: None)
        async with open_store(tmp_path) as store:
            return state, await store.candidates.after(0), [r["messages"][0]["content"] for r in server.requests]

    return run


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("15% less gap", True),
        ("a true refactor", True),
        ("a refactor with 20% more gap", False),
        ("a faster schedule with 20% more gap", False),
    ],
)
async def test_a_gain_within_the_noise_is_kept_and_a_loss_is_not(name, expected):
    with ScriptedEndpoint(in_turn(ROWS[name].reply)) as server:
        assert await calibration.trial(ROWS[name], 0, server.url) is expected


async def test_a_new_best_is_confirmed_on_fresh_runs_and_a_clear_loser_stops_early(run, tmp_path):
    state, (loser, winner), _ = await run(in_turn(code(mechanism(3, 1)), code(mechanism(0.4, 2))), evaluations=2)
    assert loser.outcome.summary["verdict"] == "worse" and len(loser.outcome.cases) < 12
    fresh = int(re.search(r"confirmed on (\d+) fresh pairs", winner.outcome.reason)[1])
    assert state["best"] == winner.solver and 12 <= fresh < len(set(winner.outcome.cases))
    assert (
        count(
            tmp_path, f"runs JOIN instances i ON i.id = instance WHERE solver = '{loser.solver}' AND split != 'train'"
        )
        == 0
    )


async def test_three_instances_are_called_too_few(run):
    _, (candidate,), _ = await run(in_turn(code(mechanism(0.8, 1))), (2, 1), evaluations=1, groups=1, blocks=24)
    assert re.search(
        r"undecided: .*[23] instances are too few to tell; it would take about \d+", candidate.outcome.reason
    )


async def test_an_undecided_candidate_gets_runs_while_a_reply_is_awaited_and_is_shown_or_built_on(run, tmp_path):
    task = asyncio.create_task(run(evaluations=3, blocks=2))
    while not (tmp_path / "daemon.log").exists() or "inbox" not in (tmp_path / "daemon.log").read_text():
        await asyncio.sleep(0.05)
    async with open_store(tmp_path) as store:

        async def next_prompt():
            while not (waiting := await store.inbox.waiting()):
                await asyncio.sleep(0.02)
            return waiting[0]

        await store.prompts.answer((await next_prompt()).id, Reply(code(mechanism(0.8, 1)), 1, 1))
        second = await next_prompt()
        assert "GAP = 0.8" in second.text
        deadline = time.monotonic() + 60
        while (first := await store.candidates.get(1)).outcome.status != "accepted":
            assert time.monotonic() < deadline, first
            await asyncio.sleep(0.05)
        assert (await store.solver("best")).solver.id == first.solver and await store.inbox.waiting()
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_no_task_is_in_flight_twice(run, tmp_path):
    task = asyncio.create_task(run(evaluations=40, lineages=20, without=[]))
    while not (tmp_path / "daemon.log").exists() or (tmp_path / "daemon.log").read_text().count("inbox:") < 10:
        await asyncio.sleep(0.05)
    await asyncio.sleep(1.2)
    async with open_store(tmp_path) as store:
        waiting = await store.inbox.waiting()
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert len({prompt.text for prompt in waiting}) == len(waiting) == 7 + 3


async def test_when_gains_stall_a_different_approach_is_asked_for(run):
    _, _, prompts = await run(in_turn(*(code(mechanism(3, n)) for n in range(1, 7))), evaluations=6)
    assert ["Gains have stalled" in prompt for prompt in prompts] == [False] * 4 + [True, False]


async def test_candidates_that_are_confirmed_side_by_side_all_get_an_outcome(run):
    """When one wins, the others already have a batch of rounds with it."""
    replies = in_turn(*(code(mechanism(gap, n)) for n, gap in enumerate((0.75, 0.72, 0.78), 1)))
    state, candidates, _ = await run(replies, evaluations=3, lineages=3, blocks=3)
    assert state["pending"] == 0 and state["best"] in [candidate.solver for candidate in candidates]


async def test_the_leader_finishes_its_confirmation_when_the_runs_for_the_close_are_used_up(run, monkeypatch):
    monkeypatch.setattr("heurforge.agents.selection.contest.CLOSING_BATCHES", 0)
    monkeypatch.setattr("heurforge.agents.selection.records.PATIENT_LOOKS", 1)
    state, (candidate,), _ = await run(in_turn(code(mechanism(0.75, 1))), evaluations=1)
    assert state["best"] == candidate.solver and len(candidate.outcome.cases) > 36
