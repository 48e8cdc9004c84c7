"""The inbox with several answerers, and with answers that come late or twice."""

import asyncio
import contextlib
import json

import pytest
from typer.testing import CliRunner

from heurforge.cli.inbox import app
from heurforge.errors import InputError
from heurforge.store.store import open_store
from tests.support import toy
from tests.support.daemon import evolving, proposer, status, until


async def with_prompts(folder, prompts):
    async with open_store(await toy.create_run(folder, model="inbox", prices={"inbox": [1e6, 2e6]})) as store:
        for _ in range(prompts):
            candidate = await store.candidates.create("discoverer", None, None)
            await store.prompts.create(candidate.id, 0, "discoverer", "inbox", "text", [])
    return folder


def inbox(run, *arguments, reply=None):
    return CliRunner().invoke(app, [*map(str, arguments), "--run", str(run)], input=reply, catch_exceptions=False)


def next_id(run, *flags):
    result = inbox(run, "next", "--json", *flags)
    return None if result.exit_code == 3 else json.loads(result.stdout)["id"]


def test_looking_takes_nothing_and_a_claim_holds_until_it_is_released(tmp_path):
    run = asyncio.run(with_prompts(tmp_path, 2))
    assert [next_id(run), next_id(run)] == [1, 1]
    assert [next_id(run, "--claim"), next_id(run), next_id(run, "--claim"), next_id(run, "--claim")] == [1, 2, 2, None]
    assert "2 that others have claimed" in inbox(run, "next").stderr
    inbox(run, "release", 2)
    assert inbox(run, "list").stdout.splitlines() == ["1 discoverer (claimed)", "2 discoverer"]


async def test_answerers_at_once_get_different_prompts_and_one_reply_counts(tmp_path):
    run = await with_prompts(tmp_path, 4)
    async with contextlib.AsyncExitStack() as stack:
        stores = [await stack.enter_async_context(open_store(run)) for _ in range(6)]
        claims = await asyncio.gather(*(store.inbox.claim(600) for store in stores))
        assert sorted(prompt.id for prompt in claims if prompt) == [1, 2, 3, 4]
        answers = await asyncio.gather(*(s.inbox.answer(1, "yes", [1e6, 2e6]) for s in stores), return_exceptions=True)
        assert sum("already answered" in str(answer) for answer in answers) == 5
        assert [(used.tokens, used.cost) for used in await stores[0].charges.by_model()] == [(3, 4.0)]


async def test_a_claim_runs_out(tmp_path):
    async with open_store(await with_prompts(tmp_path, 1)) as store:
        assert [(await store.inbox.claim(seconds)).id for seconds in (-1, 600)] == [1, 1]
        assert await store.inbox.claim(600) is None


def test_an_answer_that_cannot_be_taken_is_told_why(tmp_path):
    async def withdraw():
        async with open_store(run) as store:
            await store.candidates.withdraw(2)

    run = asyncio.run(with_prompts(tmp_path, 2))
    inbox(run, "answer", 1, "-", reply="first")
    asyncio.run(withdraw())
    for number, reason in [(1, "already answered"), (2, "too late"), (3, "no such prompt")]:
        with pytest.raises(InputError, match=f"Prompt {number} is not waiting.*{reason}"):
            inbox(run, "answer", number, "-", reply="second")


@pytest.mark.slow
def test_a_run_is_answered_through_claims_across_a_kill(tmp_path):
    run, propose = asyncio.run(toy.create_run(tmp_path / "run")), proposer()
    flags = ("--model", "inbox", "--sandbox", "process", "--workers", 1, "--lineages", 2, "--evaluations", 4)
    flags += ("--max-tokens", 100_000)
    with evolving(run, *flags):
        claimed = [until(lambda: next_id(run, "--claim")) for _ in range(2)]
    assert status(run)["tokens"] == 0
    inbox(run, "answer", claimed[0], "-", reply=propose(None))
    with evolving(run, *flags) as daemon:
        inbox(run, "answer", claimed[1], "-", reply=propose(None))
        for _ in range(2):
            inbox(run, "answer", until(lambda: next_id(run, "--claim")), "-", reply=propose(None))
        assert daemon.wait(120) == 0, daemon.output()
    state = status(run)
    assert (state["evaluations"], state["failed"], state["models"][0]["candidates"]) == (4, 0, 4)
