"""Every fault of an endpoint, through a whole run. The client's details are tested in tests/llm."""

import functools
import socket

import pytest

from heurforge.daemon.evolve import evolve
from heurforge.errors import HeurforgeError
from heurforge.llm import endpoint
from heurforge.llm.outage import Backoff
from heurforge.llm.types import estimate_tokens
from tests.support import toy
from tests.support.daemon import count, proposer, query
from tests.support.endpoint import Response, ScriptedEndpoint, completion, error, in_turn

GOOD = proposer()(None)
DRAFT = GOOD.replace("return 1", "return 'draft'")
TOO_LONG = error(400, "This model's maximum context length is 4096 tokens")


@pytest.fixture
async def play(tmp_path, monkeypatch):
    """Runs one evaluation against these responses. Returns the status, with the requests and events in it."""
    backoff = Backoff(first=0.01, longest=0.02, first_contact=0.1, instant=60)
    monkeypatch.setattr(endpoint, "Endpoint", functools.partial(endpoint.Endpoint, backoff=backoff))

    async def play(*responses, **settings):
        events = []
        with ScriptedEndpoint(in_turn(*responses)) as server:
            given = {"model": "m", "base_url": server.url, "sandbox": "process", "workers": 1, "evaluations": 1}
            state = await evolve(toy.PROBLEM, play.run, given | {"lineages": 1} | settings, events.append)
        prompts = [request["messages"][0]["content"] for request in server.requests]
        return state | {"requests": server.requests, "prompts": prompts, "said": "\n".join(e["text"] for e in events)}

    play.run = await toy.create_run(tmp_path / "run")
    return play


def evaluated_only_the_good_reply(run):
    sources = [source for (source,) in query(run, "SELECT source FROM mechanisms")]
    ran = count(run, "candidates WHERE status IN ('accepted', 'rejected') AND solver IN (SELECT solver FROM runs)")
    return ran == 1 and len(sources) == 2 and any("return 1\n" in source for source in sources)


async def test_an_outage_of_every_kind_is_waited_out(play):
    faults = [
        error(429, "Rate limit reached", headers={"Retry-After": "0.05"}),
        *(error(code, "Down") for code in (500, 502, 503)),
        Response(drop=True),
        Response(trickle=True),
    ]
    state = await play(*faults, *[error(503, "Down")] * 30, GOOD, model_timeout=2)
    assert len(state["requests"]) == 37 and evaluated_only_the_good_reply(play.run)
    assert state["said"].count("is unavailable") == state["said"].count("is back after") == 1


async def test_rejected_parameters_are_renamed_or_dropped_once(play):
    rejections = [error(400, f"Unsupported parameter: '{name}'") for name in ("max_tokens", "temperature")]
    state = await play(*rejections, GOOD, temperature=0.7, max_reply_tokens=5000)
    assert state["requests"][-1].keys() == {"model", "messages", "max_completion_tokens", "stream", "stream_options"}
    assert state["said"].count("m rejected") == 2 and evaluated_only_the_good_reply(play.run)


@pytest.mark.parametrize(
    "responses",
    [
        pytest.param([f"<think>{DRAFT}</think>{GOOD}"], id="a draft"),
        pytest.param([f"{DRAFT}\n</think>\n{GOOD}"], id="a draft with no opening tag"),
        pytest.param([completion(DRAFT, finish="length"), GOOD], id="cut off"),
        pytest.param([completion(None), Response({"choices": None}), GOOD], id="nulls"),
        pytest.param([Response(b""), Response({"error": {"message": "Upstream failed"}}), GOOD], id="a hollow 200"),
        pytest.param(["I would use 2-opt.", f"{DRAFT}\n{GOOD}", GOOD], id="prose, then two mechanisms"),
        pytest.param(["<<<<<<< SEARCH\nabsent\n=======\nnew\n>>>>>>> REPLACE", GOOD], id="an edit that does not apply"),
    ],
)
async def test_only_a_whole_final_answer_is_evaluated(play, responses):
    state = await play(*responses)
    assert len(state["requests"]) == len(responses) and evaluated_only_the_good_reply(play.run)


async def test_repairs_are_bounded_and_end_in_a_named_failure(play):
    state = await play("I would use 2-opt.")
    assert (len(state["requests"]), state["failures"]) == (3, {"syntax": 1})


async def test_a_token_budget_binds_without_usage(play):
    state = await play(completion(GOOD, usage=None), evaluations=9, max_tokens=100)
    assert len(state["requests"]) == 1 and state["tokens_estimated"]
    assert state["tokens"] == estimate_tokens(state["prompts"][0]) + estimate_tokens(GOOD)


async def test_a_prompt_beyond_the_context_is_shortened(play):
    state = await play(TOO_LONG, TOO_LONG, GOOD)
    assert len(state["prompts"][-1]) < len(state["prompts"][0]) and evaluated_only_the_good_reply(play.run)


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (error(401, "Incorrect API key"), "did not accept the key"),
        (error(403, "Not for you"), "denied access"),
        (error(404, "The model m does not exist"), "knows no such model"),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "no quota"),
        (TOO_LONG, "Use a model with a larger context"),
    ],
)
async def test_a_lasting_fault_stops_the_run_and_costs_no_evaluation(play, response, words):
    with pytest.raises(HeurforgeError, match=words):
        await play(*[response] * (3 if response is TOO_LONG else 1), GOOD)
    await play(GOOD)
    assert evaluated_only_the_good_reply(play.run)


@pytest.mark.parametrize(("evaluations", "words"), [(1, "No prompt got an answer"), (99, "5 prompts in a row")])
async def test_a_server_that_never_answers_with_text_is_an_error(play, evaluations, words):
    with pytest.raises(HeurforgeError, match=words):
        await play(completion(None), evaluations=evaluations)


async def test_a_mistyped_url_stops_the_run_before_any_solver_runs(play):
    with socket.socket() as closed, pytest.raises(HeurforgeError, match="cannot be reached"):
        closed.bind(("127.0.0.1", 0))
        await play(GOOD, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert count(play.run, "runs") == 0


async def test_a_model_with_no_price_is_never_free(play):
    with pytest.raises(HeurforgeError, match="--max-cost cannot bind"):
        await play(GOOD, max_cost=1.0)
    assert (await play(GOOD))["cost"] is None
