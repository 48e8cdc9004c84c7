"""Chat as a user meets it: lines in, replies out. Every model here is scripted."""

import json
import re

import pytest

from heurforge.agents.dash.layers import LAYERS
from heurforge.agents.dyca import AGENTS as DYCA_AGENTS
from heurforge.api.evolving import start as evolve
from heurforge.cli.client import connect
from heurforge.daemon.api.address import find
from heurforge.errors import HeurforgeError
from heurforge.web.chat.steering import MAX_STANDING
from tests.support import toy
from tests.support.daemon import heurforge
from tests.support.endpoint import ScriptedEndpoint, completion, error
from tests.support.web import MARKUP, QUICK, finished_run, proposer

DASH_AGENTS = [kind.name for kind in LAYERS]


@pytest.fixture
async def chat(tmp_path):
    async with connect(finished_run(tmp_path / "run")) as client:
        yield client


async def resume(folder, script, **given):
    """Returns the agent and the text of each request."""
    with ScriptedEndpoint(script) as server:
        models = {"base_url": server.url, "agent_models": {name: name for name in DASH_AGENTS}}
        await evolve(toy.PROBLEM, folder, QUICK | models | given, lambda event: None)
    return [(request["model"], request["messages"][0]["content"]) for request in server.requests]


async def change(store, **settings):
    await store.set("settings", await store.get("settings") | settings)


async def test_guidance_typed_during_a_run_is_in_that_agents_next_request_and_in_no_other(tmp_path):
    await toy.create_run(tmp_path, without=["tuner"])
    propose, asked, typed = proposer(), [], []

    def script(request):
        asked.append(request)
        if len(asked) == 2:  # this request waits meanwhile
            typed.append((find(tmp_path), heurforge("chat", "--run", tmp_path, "-m", "@compressor Halve the rounds.")))
        return propose(request)

    requests = await resume(tmp_path, script, evaluations=4)
    ((server, command),) = typed
    assert server and command.stdout == "Guidance 1 for the compressor: Halve the rounds.\n"
    assert [agent for agent, _ in requests][:3] == ["discoverer", "discoverer", "compressor"] and len(requests) == 4
    assert [index for index, (_, text) in enumerate(requests) if "Halve the rounds." in text] == [2]
    assert server.token not in (tmp_path / "daemon.log").read_text()
    async with connect(tmp_path) as chat:
        assert [(c.id, c.guidance) for c in await chat.store.candidates.after(0) if c.guidance] == [(3, [1])]
        await chat.send("/undo")
        assert "Shaped by guidance 1: Halve the rounds." in await chat.send("/why #3")
        assert await chat.send("/prompt 3") == requests[2][1]


async def test_what_is_said_while_the_daemon_is_down_is_sent_exactly_as_previewed(chat, tmp_path):
    assert "when the run resumes" in await chat.send(f"Keep it simple. {MARKUP}")
    await chat.send("@Discoverer: a mistake")
    assert "a mistake" in await chat.send("/undo")
    assert await chat.send("/guidance") == f"1. all agents: Keep it simple. {MARKUP}"
    await chat.send("@discoverer Your turn.")
    (file := tmp_path / "my template.j2").write_text("Improve {{ problem.name }}.\n{{ parent.schedule | schedule }}")
    await chat.send(f"/template discoverer '{file}'")
    preview = await chat.send("/prompt discoverer")
    requests = await resume(chat.store.folder, proposer(), evaluations=6)
    assert requests[0] == ("discoverer", preview) and preview.startswith("Improve tsp.\n{")
    assert all(MARKUP in text and "a mistake" not in text for _, text in requests)
    await chat.send("/template discoverer reset")
    assert "# The problem" in await chat.send("/prompt discoverer")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("compressor", "fine\n{% if %}", "line 2"),
        ("compressor", "{% if number > 900 %}{{ histroy }}{% endif %}", "unknown histroy"),
        ("frame", "{% if repair %}{{ repair.typo }}{% endif %}", "typo.*Nothing was changed"),
        ("history", "{% include 'history' %}", "recursion"),
        ("problem", "{% for _ in range(99999) %}{{ problem.description }}{% endfor %}", "2,000,000 characters"),
        ("closing", "No guidance.", "no template"),
    ],
)
async def test_a_template_that_would_stop_the_run_is_refused(chat, name, text, cause):
    with pytest.raises(HeurforgeError, match=cause):
        await chat.request("PUT", f"templates/{name}", {"text": text})
    assert not await chat.store.steering.templates()


async def test_a_users_solver_is_judged_when_the_run_resumes(tmp_path):
    (file := tmp_path / "mine.JSON").write_text(json.dumps(toy.GOOD.schedule), "utf-8-sig")
    async with connect(await toy.create_run(tmp_path / "run")) as chat:
        assert f"{toy.GOOD.id} is handed in as candidate 1" in await chat.send(f"/submit {file}")
        with pytest.raises(HeurforgeError, match="already"):
            await chat.send(f"/submit {file}")
        await evolve(toy.PROBLEM, tmp_path / "run", QUICK | {"model": "offline", "evaluations": 1}, lambda event: None)
        assert "from the user: accepted" in await chat.send("/why 1")
        assert f"Best solver: {toy.GOOD.id}" in await chat.send("/status")
        assert re.search(r'^\+.*"reach": 30', await chat.send("/diff 1"), re.M)
        assert [step["candidate"] for step in (await chat.request("GET", "candidates/1"))["ancestry"]] == [None, 1]


async def test_slips_are_explained_and_never_become_guidance(chat, tmp_path):
    files = {"a.py": b"def f(:", "b.json": b"{,}", "c.json": b"null", "d.py": "x = 1".encode("utf-16-le")}
    files["e.json"] = json.dumps(toy.schedule(reach="5")).encode()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for line, cause in {
        "@compresor faster": "It has: discoverer",
        "@compressor": "needs from 1",
        "/wy 3": "no command",
        "/why": "takes a number",
        "/why 99": "no candidate 99",
        "/undo": "No guidance",
        "/submit": "one of each",
        "/submit it's.py": "quotes",
        f"/submit {tmp_path}/a.py": "line 1",
        f"/submit {tmp_path}/b.json": "not JSON",
        f"/submit {tmp_path}/c.json": "JSON object",
        f"/submit {tmp_path}/d.py": "UTF-8",
        f"/submit {tmp_path}/e.json": "reach must be",
        f"/submit {tmp_path}/e.py": "existing file",
    }.items():
        with pytest.raises(HeurforgeError, match=cause):
            await chat.send(line)
    assert not await chat.store.steering.guidance() and not await chat.store.candidates.pending()


async def test_standing_guidance_is_bounded(chat):
    for _ in range(MAX_STANDING):
        await chat.store.steering.guide("x")
    with pytest.raises(HeurforgeError, match="/undo"):
        await chat.send("one more")


async def test_offline_mode_says_that_it_cannot_follow_text(chat):
    await change(chat.store, model="offline", agent_models={"enhancer": "inbox"})
    assert "Offline mode cannot follow text" in await chat.send("@compressor faster")
    assert "(discoverer, consolidator, compressor) cannot follow text" in await chat.send("faster")
    assert "cannot follow" not in await chat.send("@enhancer faster")
    with pytest.raises(HeurforgeError, match="need a model"):
        await chat.send("/ask why?")


async def test_a_question_is_answered_from_the_records_and_within_the_budget(tmp_path):
    with ScriptedEndpoint(lambda request: completion("Because.", usage=(9000, 7))) as server:
        async with connect(finished_run(tmp_path / "run"), server.url) as chat:
            before = (await chat.request("GET", "status"))["tokens"]
            await change(chat.store, max_tokens=before + 9000)
            assert await chat.send("/ask Why did 2 lose?") == "Because."
            assert (await chat.request("GET", "status"))["tokens"] == before + 9007
            with pytest.raises(HeurforgeError, match="--max-tokens"):
                await chat.send("/ask And 3?")
            (request,) = server.requests
            records = [(await chat.store.candidates.get(2)).outcome.reason, await chat.send("/diff 2")]
            assert all(text in request["messages"][0]["content"] for text in records)
            assert await chat.send("/guidance") == "No guidance stands."


async def test_a_question_with_a_wrong_key_or_an_uncountable_cost_is_refused(tmp_path):
    with ScriptedEndpoint(lambda request: error(401, "Incorrect API key")) as server:
        async with connect(finished_run(tmp_path / "run"), server.url, "another") as chat:
            with pytest.raises(HeurforgeError, match="OPENAI_API_KEY"):
                await chat.send("/ask Well?")
            await change(chat.store, max_cost=5.0, prices={"scripted": [1, 1]})
            with pytest.raises(HeurforgeError, match="another has no known price"):
                await chat.send("/ask Well?")
    assert len(server.requests) == 1


async def test_dycas_agents_can_be_guided_and_previewed(tmp_path):
    async with connect(finished_run(tmp_path / "run", "dyca")) as chat:
        await chat.send("@crosser Mix boldly.")
        assert [name for name in DYCA_AGENTS if "Mix boldly." in await chat.send(f"/prompt {name}")] == ["crosser"]
