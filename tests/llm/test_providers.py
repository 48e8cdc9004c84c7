"""Hosted services use the same statuses for "wait" and for "stop", and differ in what a request must hold."""

import pytest

from heurforge.errors import InputError
from heurforge.llm.faults import fault_from
from heurforge.llm.types import EndpointError, NoAnswer, Reply
from tests.support.endpoint import Response, completion, error


def gemini(limit, wait):
    message = (
        "You exceeded your current quota.\n* Quota exceeded for metric: generate_content_free_tier_requests, "
        f"limit: {limit}, model: m\nPlease retry in {wait}."
    )
    return Response([{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED"}}], 429)


IN_FLIGHT = error(
    402, "Not now.", code=402, metadata={"reason": "in_flight_budget_exhausted"}, headers={"Retry-After": "0.01"}
)
SPEND_LIMIT = error(429, "No.", type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})
MODERATED = error(
    403,
    'm requires moderation on P. Your input was flagged for "violence"',
    code=403,
    metadata={"reasons": ["violence"], "flagged_input": "kill the worst ant", "provider_name": "P"},
)


@pytest.mark.parametrize("fault", [IN_FLIGHT, gemini(10, "5.39ms"), error(429, "Slow", type="rate_limit_error")])
async def test_a_passing_limit_is_waited_out(serve, connect, fault):
    caller = connect(serve(*[fault] * 5, "ok").url)
    assert (await caller.ask()).text == "ok" and len(caller.bills) == 1


def test_a_wait_in_milliseconds_is_not_read_as_seconds():
    assert fault_from(429, gemini(10, "539ms").body, {}).retry_after == 0.539
    assert fault_from(429, gemini(10, "5.39s").body, {}).retry_after == 5.39


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (gemini(0, "0.01s"), "no quota.*limit: 0"),
        (SPEND_LIMIT, "no quota.*enforced_spend_limit_reached"),
        (error(400, "You have reached your specified API usage limits."), "no quota"),
        (error(402, "Insufficient credits", code=402), "Add credit"),
        (error(400, "API key not valid. Please pass a valid API key."), "did not accept the key"),
    ],
)
async def test_a_lasting_limit_stops_and_says_why(serve, connect, fault, words):
    server = serve(fault, "ok")
    with pytest.raises(EndpointError, match=words):
        await connect(server.url).ask()
    assert len(server.requests) == 1


async def test_a_moderated_prompt_fails_alone(serve, connect):
    caller = connect(serve(MODERATED, "ok").url)
    with pytest.raises(NoAnswer, match=r"moderation.*violence") as raised:
        await caller.ask()
    assert "key" not in str(raised.value)
    assert (await caller.ask()).text == "ok"


async def test_effort_and_extra_fields_are_sent(serve, connect):
    server = serve("ok")
    await connect(server.url, reasoning_effort="high", extra_fields={"provider": {"only": ["a"]}}).ask()
    assert (server.requests[0]["reasoning_effort"], server.requests[0]["provider"]) == ("high", {"only": ["a"]})


@pytest.mark.parametrize("name", ["seed", "response_format", "reasoning_effort", "stream_options", "stream"])
async def test_a_rejected_optional_field_is_left_out_and_told_once(serve, connect, name):
    server = serve(lambda request: error(400, "Not supported.", param=name) if name in request else "ok")
    caller = connect(server.url, reasoning_effort="low", extra_fields={"seed": 1, "response_format": {"type": "text"}})
    assert [(await caller.ask()).text for _ in range(2)] == ["ok", "ok"]
    first, *later = server.requests
    gone = {"stream", "stream_options"} if name == "stream" else {name}
    assert [first.keys() - request.keys() for request in later] == [gone, gone]
    assert len(caller.notices) == 1


async def test_a_field_that_says_where_the_prompt_may_go_is_never_left_out(serve, connect):
    server = serve(error(400, "Provider returned error"), "ok")
    with pytest.raises(EndpointError, match="--extra-fields"):
        await connect(server.url, extra_fields={"provider": {"only": ["a"]}}).ask()


@pytest.mark.parametrize("name", ["model", "n", "max_completion_tokens"])
async def test_extra_fields_cannot_get_around_the_budget(serve, connect, name):
    with pytest.raises(InputError, match=f"--extra-fields cannot set {name}"):
        connect(serve("ok").url, extra_fields={name: 2})


def response(status, **fields):
    output = [
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "a draft"}]},
        {"type": "message", "content": [{"type": "output_text", "text": "yes"}]},
    ]
    usage = {"input_tokens": 50, "output_tokens": 900, "input_tokens_details": {"cached_tokens": 32}}
    return {"object": "response", "status": status, "output": output, "usage": usage, "error": None, **fields}


def streamed(response):
    opening = {"type": "response.created", "response": {"object": "response", "status": "in_progress"}}
    text = {"type": "response.output_text.delta", "delta": "yes"}
    return Response(events=[opening, text, {"type": f"response.{response['status']}", "response": response}])


async def test_a_model_that_needs_the_responses_api_gets_it(serve, connect):
    def script(request):
        if request["model"] == "plain":
            return "ok"
        if "messages" in request:
            return error(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
        return streamed(response("completed"))

    server = serve(script)
    caller = connect(server.url, reasoning_effort="high", max_reply_tokens=1000)
    assert [await caller.ask("hi") for _ in range(2)] == [Reply("yes", 50, 900, cached=32)] * 2
    assert server.requests[-1] == {
        "model": "m",
        "input": [{"role": "user", "content": "hi"}],
        "stream": True,
        "store": False,
        "max_output_tokens": 1000,
        "reasoning": {"effort": "high"},
    }
    await caller.ask(model="plain")
    assert server.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses", "/v1/chat/completions"]
    assert len(caller.notices) == 1 and caller.caps == [1000] * 4


async def test_how_a_response_can_end(serve, connect):
    failed = response("failed", error={"code": "server_error", "message": "Broke"})
    cut = response("incomplete", incomplete_details={"reason": "max_output_tokens"})
    broken = Response(events=[{"type": "error", "code": "server_error", "message": "Broke"}])
    server = serve(streamed(failed), broken, streamed(cut), Response(response("completed")))
    caller = connect(f"{server.url}/responses")
    assert (await caller.ask()).truncated and not (await caller.ask()).truncated
    assert caller.bills == [(50, 900), (10, 0), (50, 900), (50, 900)]


@pytest.mark.parametrize(
    ("tokens", "counted", "warned"),
    [(5000, 2050, True), (10_000, 4096, True), (5500, 4096, True), (5000, 3400, False), (4500, 4096, False)],
)
async def test_ollama_cutting_a_prompt_is_told_from_a_thrifty_tokenizer(serve, connect, tokens, counted, warned):
    caller = connect(serve(completion("ok", usage=(counted, 1))).url)
    await caller.ask("ab " * tokens)
    assert bool(caller.notices) == warned
