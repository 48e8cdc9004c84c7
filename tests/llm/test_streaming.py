"""A reply may take any time while it keeps coming. One that breaks off is charged, and asked for only so often."""

import asyncio
import dataclasses
import itertools
import json
import socket

import pytest

from heurforge.llm.types import MAX_TEXT, NoAnswer, Reply
from tests.support.caller import QUICK
from tests.support.endpoint import Response, completion, delta, ending, error

NOT_INSTANT = dataclasses.replace(QUICK, instant=0.01)


async def test_a_reply_that_keeps_coming_outlasts_the_timeout(serve, connect):
    reasoning = [delta(reasoning_content="hm"), 0.05] * 30
    server = serve(Response(events=[*reasoning, delta("ye"), delta("s"), *ending()]))
    assert await connect(server.url, timeout=1).ask() == Reply("yes", 100, 20)
    assert len(server.requests) == 1


async def test_events_are_read_however_the_bytes_are_divided(serve, connect):
    text = "é\u2028\x85 \n data: x"
    data = f": busy\r\n\r\ndata:{json.dumps(delta(text), ensure_ascii=False)}\r\n\r\n".encode()
    pieces = [piece for byte in data for piece in (bytes([byte]), 0.001)]
    assert (await connect(serve(Response(events=[*pieces, *ending()])).url).ask()).text == text


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([delta("sixsix"), delta(finish="stop")], Reply("sixsix", 10, 2, estimated=True)),
        ([delta("sixsix"), b"data: [DONE]\n\n", 600], Reply("sixsix", 10, 2, estimated=True)),
        ([delta("def se"), *ending(finish="length")], Reply("def se", 100, 20, truncated=True)),
        ([delta("a"), *ending(prompt_tokens_details={"cached_tokens": 64})], Reply("a", 100, 20, cached=64)),
        ([delta("a"), *ending(prompt_cache_hit_tokens=64)], Reply("a", 100, 20, cached=64)),
        ([delta("a"), *ending(prompt_tokens_details={"cached_tokens": 999})], Reply("a", 100, 20, cached=100)),
    ],
)
async def test_what_a_stream_comes_to(serve, connect, events, expected):
    assert await connect(serve(Response(events=events)).url).ask() == expected


async def test_a_stream_without_end_is_a_fragment(serve, connect):
    reply = await connect(serve(Response(events=itertools.repeat(delta("x" * 100_000)))).url).ask()
    assert reply.truncated and len(reply.text) == MAX_TEXT


@pytest.mark.parametrize(
    "response",
    [
        pytest.param(Response(events=[delta("half of")]), id="the stream ends early"),
        pytest.param(Response(events=[delta("half of"), {"error": {"code": 502, "message": "Gone"}}]), id="an error"),
        pytest.param(Response(events=[delta("a"), b"data: {oops\n\n", delta("c"), *ending()]), id="a damaged event"),
        pytest.param(Response(b'{"choi', headers={"Content-Length": "99"}), id="half a body"),
        pytest.param(Response(b"not gzip", headers={"Content-Encoding": "gzip"}), id="a damaged body"),
        pytest.param(Response(drop=True, delay=0.02), id="a proxy closes the idle connection"),
        pytest.param(Response(b"A timeout occurred", 524, delay=0.02), id="a gateway gives up"),
        pytest.param(completion("late", delay=600), id="silence"),
        pytest.param(Response(trickle=True), id="white space"),
        pytest.param(Response(events=[delta("half"), *[b": PROCESSING\n\n", delta(""), 0.02] * 9999]), id="comments"),
    ],
)
async def test_a_reply_that_breaks_off_is_charged_and_bounded(serve, connect, response):
    hangs = response.delay > 1 or response.trickle or len(response.events or ()) > 99
    caller = connect(serve(response).url, timeout=0.2 if hangs else 60, backoff=NOT_INSTANT)
    with pytest.raises(NoAnswer, match="3 attempts"):
        await caller.ask()
    assert caller.bills == [None] * 3


async def test_an_outage_that_begins_in_mid_reply_uses_up_one_attempt(serve, connect):
    """Requests with no messages, which are free, find out when the server is back."""
    server, probes = serve(Response(events=[delta("half of")]), "ok"), itertools.count()
    respond = server.respond

    def down_for_a_while(path, headers, request):
        if server.requests and next(probes) < 10:
            assert not request["messages"]
            return error(502, "Bad Gateway")
        return respond(path, headers, request)

    server.respond = down_for_a_while
    caller = connect(server.url)
    assert (await caller.ask()).text == "ok"
    assert caller.bills == [None, (8, 1)] and next(probes) == 12
    assert "broke off" in caller.notices[0] and "unavailable" in caller.notices[1] and "is back" in caller.notices[2]


async def test_a_server_that_answers_an_empty_request_gets_no_more_of_them(serve, connect):
    server, sent = serve("unused"), []
    responses = iter([completion("a", usage=(30, 1)), Response(events=[delta("half of")]), completion("ok")])
    server.respond = lambda path, headers, request: (sent.append(bool(request["messages"])), next(responses))[1]
    caller = connect(server.url)
    assert (await caller.source.check("m")).tokens == 31
    assert (await caller.ask()).text == "ok" and sent == [False, True, True]


async def test_an_idle_connection_is_kept_alive_for_routers(serve, connect, monkeypatch):
    options, set_option = [], socket.socket.setsockopt
    monkeypatch.setattr(socket.socket, "setsockopt", lambda self, *o: (options.append(o), set_option(self, *o)))
    await asyncio.wait_for(connect(serve("ok").url).ask(), 60)
    assert {(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 30)} <= set(options)
