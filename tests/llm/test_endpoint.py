"""What is sent, and what comes of each kind of answer. Real HTTP through the real SDK."""

import asyncio
import contextlib
import math
import threading

import pytest

from heurforge.errors import InputError
from heurforge.llm.types import MAX_TEXT, Bill, ContextOverflow, EndpointError, NoAnswer, Reply
from tests.support.endpoint import Response, completion, error

STREAMED = {"stream": True, "stream_options": {"include_usage": True}}


async def test_only_what_is_needed_is_sent(serve, connect):
    server = serve(completion("hello", usage=(7, 3)))
    caller = connect(server.url)
    assert await caller.ask("hi") == Reply("hello", 7, 3)
    assert server.requests == [{"model": "m", "messages": [{"role": "user", "content": "hi"}], **STREAMED}]
    assert (caller.notices, caller.bills) == ([], [(7, 3)])


def reasoning_model(request):
    if request["model"] == "reasoner" and "max_tokens" in request:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if request["model"] == "reasoner" and "temperature" in request:
        return error(400, "Only the default (1) value is supported.", param="temperature")
    return "ok"


async def test_rejected_parameters_change_for_that_model_only(serve, connect):
    server = serve(reasoning_model)
    caller = connect(server.url, temperature=0.0, max_reply_tokens=50)
    for model in ("reasoner", "reasoner", "plain"):
        await caller.ask(model=model)
    sent = [
        {k: v for k, v in request.items() if k not in ("model", "messages", *STREAMED)} for request in server.requests
    ]
    assert sent[2:] == [{"max_completion_tokens": 50}] * 2 + [{"temperature": 0.0, "max_tokens": 50}]
    renamed, dropped = caller.notices
    assert "Sending max_completion_tokens" in renamed and "rejected temperature" in dropped


async def test_requests_rejected_together_give_one_notice(serve, connect):
    together = threading.Barrier(4, timeout=20)

    def script(request):
        together.wait()
        return reasoning_model(request)

    caller = connect(serve(script).url, temperature=0.5)
    replies = await asyncio.gather(*(caller.ask(model="reasoner") for _ in range(4)))
    assert [reply.text for reply in replies] == ["ok"] * 4
    assert len(caller.notices) == 1


async def test_an_echoed_prompt_is_not_read_as_the_reason(serve, connect):
    """Validators quote their input, and our prompts speak of an annealing temperature."""

    def script(request):
        extra = request.keys() & {"max_tokens", "max_completion_tokens"}
        detail = [{"loc": ["body", name], "msg": "Extra inputs are not permitted", "input": request} for name in extra]
        return Response({"detail": detail}, 422) if extra else "ok"

    server = serve(script)
    caller = connect(server.url, temperature=0.5, max_reply_tokens=9)
    await caller.ask("temperature, context length")
    assert server.requests[-1].keys() == {"model", "messages", "temperature", *STREAMED}
    assert caller.caps == [9, 9, None]  # the budget must not count on a cap that was left out


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (completion("def se", finish="length"), Reply("def se", 100, 20, truncated=True)),
        (completion(None, finish="length"), Reply("", 100, 20, truncated=True)),
        (completion("", finish="length", usage=None), Reply("", 10, 500, estimated=True, truncated=True)),
        (completion("sixsix", usage=None), Reply("sixsix", 10, 2, estimated=True)),
        (completion("sixsix", usage=(0, 0)), Reply("sixsix", 10, 2, estimated=True)),
        (completion("sixsix", usage=(-5, math.nan)), Reply("sixsix", 10, 2, estimated=True)),
        (completion("sixsix", usage=(40, 10**30)), Reply("sixsix", 40, 2, estimated=True)),
        (completion("a\0b\ud800é"), Reply("ab?é", 100, 20)),
        (completion([{"type": "thinking", "thinking": "no"}, {"type": "text", "text": "yes"}]), Reply("yes", 100, 20)),
        (completion("x" * (MAX_TEXT + 1)), Reply("x" * MAX_TEXT, 100, 20, truncated=True)),
        (
            Response({"choices": [{"message": {"content": "yes", "reasoning_content": "r" * 300}}]}),
            Reply("yes", 10, 101, estimated=True),
        ),
        (
            Response(
                completion("a").body | {"usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 90}}
            ),
            Reply("a", 5, 85),
        ),
    ],
)
async def test_odd_replies_are_storable_and_fully_counted(serve, connect, response, expected):
    caller = connect(serve(response).url, max_reply_tokens=500)
    assert await caller.ask() == expected
    assert caller.bills == [(expected.tokens_in, expected.tokens_out)]


async def test_a_prompt_that_utf8_cannot_hold_is_still_sent(serve, connect):
    """A candidate's error text goes into the next prompt."""
    assert (await connect(serve(lambda request: request["messages"][0]["content"]).url).ask("a\udc80")).text == "a?"


@pytest.mark.parametrize(
    ("response", "bill", "cause"),
    [
        (Response(b""), (10, 0), "empty body"),
        (Response(b"<html>\xff</html>"), (10, 0), "--base-url"),
        (Response(b"[" * 100_000), (10, 0), "not JSON"),
        (Response(None), (10, 0), "no content"),
        (Response({"choices": None, "usage": None}), (10, 0), "no content"),
        (Response({"choices": [{"message": 3, "finish_reason": []}], "usage": "?"}), (10, 0), "no content"),
        (completion(None), (100, 20), "no content"),
        (completion(" \n\0"), (100, 20), "no content"),
        (completion("half of", finish="content_filter"), (100, 20), "content_filter"),
        (completion("half of", finish="error"), (100, 20), "error"),
        (error(200, "Upstream broke", code=502), (10, 0), "Upstream broke"),
        (Response({"error": "runner crashed"}), (10, 0), "runner crashed"),
        (error(400, "The prompt was filtered", code="content_filter"), None, "filtered"),
    ],
)
async def test_a_non_answer_is_retried_within_a_bound_and_billed(serve, connect, response, bill, cause):
    server = serve(response, response, response, response, "ok")
    caller = connect(server.url)
    with pytest.raises(NoAnswer, match=cause):
        await caller.ask()
    assert len(server.requests) == 3
    assert (await caller.ask()).text == "ok"
    assert caller.bills[:-1] == ([bill] * 4 if bill else [])


async def test_a_spent_budget_ends_the_retries(serve, connect):
    async def meter(prompt, cap):
        if server.requests:
            raise TimeoutError("budget")  # of a type that the client catches elsewhere
        yield Bill()

    server = serve(completion(None))
    with pytest.raises(TimeoutError, match="budget"):
        await connect(server.url).source.ask("m", "hi", contextlib.asynccontextmanager(meter))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, "Incorrect API key provided"), "Set OPENAI_API_KEY"),
        (Response(b"<h1>Forbidden</h1>", 403), "denied access"),
        (error(402, "Pay up"), "Add credit"),
        (error(200, "Pay up", code=402), "Add credit"),
        (error(429, "No more", code="insufficient_quota", headers={"Retry-After": "1"}), "Add credit"),
        (error(429, "You exceeded your current quota"), "Add credit"),
        (error(400, "Your credit balance is too low"), "Add credit"),
        (error(404, "The model `m` does not exist"), "no such model"),
        (error(400, "m is not a valid model ID"), "no such model"),
        (Response(b"", 307, {"Location": "/elsewhere"}), "moved to /elsewhere"),
        (error(400, "System role not supported"), "System role not supported"),
    ],
)
async def test_what_waiting_cannot_mend_stops_at_once(serve, connect, response, cause):
    server = serve(response, "ok")
    with pytest.raises(EndpointError, match=cause) as raised:
        await connect(server.url, temperature=1).ask()
    assert type(raised.value) is EndpointError
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "response",
    [
        error(400, "Please reduce the length of the messages", code="context_length_exceeded"),
        Response({"object": "error", "message": "'max_tokens' is too large. The maximum context length is 8"}, 400),
        error(400, "request (9031 tokens) exceeds the available context size (8192 tokens)"),
        error(500, "Context size has been exceeded."),
        error(400, "Provider returned error", metadata={"raw": "prompt is too long: 9 tokens > 8 maximum"}),
        error(429, "Request too large for m on tokens per min", code="rate_limit_exceeded"),
        error(200, "This endpoint's maximum context length is 8 tokens", code=400),
        Response(b"<h1>Too Large</h1>", 413),
    ],
)
async def test_an_overflow_is_known_under_any_status(serve, connect, response):
    """Taken for an outage, a 429 or 500 of this kind would be repeated for ever."""
    with pytest.raises(ContextOverflow, match="larger context"):
        await connect(serve(response, "ok").url, max_reply_tokens=9).ask()


async def test_a_silently_cut_prompt_is_reported_once(serve, connect):
    caller = connect(serve(completion("ok", usage=(9000, 1)), completion("ok", usage=(4096, 1))).url)
    await caller.ask("word " * 8000)
    assert caller.notices == []
    await caller.ask("word " * 8000)
    await caller.ask("word " * 8000)
    (notice,) = caller.notices
    assert "4,096" in notice and "OLLAMA_CONTEXT_LENGTH" in notice


@pytest.mark.parametrize("option", [{"temperature": math.nan}, {"temperature": -1}, {"max_reply_tokens": 0}])
async def test_bad_settings_name_their_flag(serve, connect, option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        connect(serve("ok").url, **option)
