"""Local servers work on few requests at once. They queue the rest, refuse them, or fail them all."""

import asyncio
import dataclasses
import threading

import pytest

from heurforge.llm.concurrency import REPLIES_BEFORE_MORE, Concurrency
from tests.support.caller import QUICK
from tests.support.endpoint import Response, delta, ending, error


class Slots:
    """A script that streams so many replies at a time. `refusal` answers a request that waited `patience` for one."""

    def __init__(self, slots, seconds, patience=None, refusal=None):
        self.free, self.seconds, self.patience, self.refusal = threading.Semaphore(slots), seconds, patience, refusal

    def __call__(self, request):
        return Response(events=self.reply()) if self.free.acquire(timeout=self.patience) else self.refusal

    def reply(self):
        yield from [delta("x"), self.seconds / 10] * 10
        self.free.release()
        yield from ending()


@pytest.mark.slow
@pytest.mark.parametrize(("slots", "seconds"), [(1, 0.2), (4, 1.1)])
async def test_waiting_in_a_queue_that_moves_is_no_timeout(serve, connect, slots, seconds):
    server = serve(Slots(slots, seconds))
    caller = connect(server.url, timeout=1)
    await asyncio.gather(*(caller.ask() for _ in range(8)))
    assert (len(server.requests), caller.notices) == (8, [])


async def test_a_request_that_hangs_while_others_pass_it_still_times_out(serve, connect):
    server = serve(Response(delay=600), "ok")
    caller = connect(server.url, timeout=0.5)
    hanging = asyncio.create_task(caller.ask())
    async with asyncio.timeout(30):
        while not hanging.done():
            await asyncio.sleep(0.02)
            if server.requests:
                await caller.ask()
    assert hanging.result().text == "ok" and "broke off" in caller.notices[0]


FULL = {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}


@pytest.mark.parametrize(
    ("patience", "refusal"),
    [
        pytest.param(0, Response({"error": FULL}, 500), id="llama.cpp's slots share a full context"),
        pytest.param(0, Response(events=[delta("x"), {"error": FULL}]), id="the same in mid-stream"),
        pytest.param(0, error(503, "server busy, please try again.  maximum pending requests exceeded"), id="Ollama"),
        pytest.param(0.08, Response(drop=True), id="a proxy cuts the requests in the queue"),
    ],
)
async def test_a_server_that_fails_under_a_crowd_gets_fewer_at_once(serve, connect, patience, refusal):
    server = serve(Slots(1, 0.1, patience, refusal))
    caller = connect(server.url, backoff=dataclasses.replace(QUICK, instant=0.01))
    replies = await asyncio.gather(*(caller.ask() for _ in range(8)))
    assert [reply.text for reply in replies] == ["x" * 10] * 8
    assert len({request["messages"][0]["content"] for request in server.requests}) == 1
    assert "Sending 1 at a time" in caller.notices[-1]
    before = len(server.requests)
    await asyncio.gather(*(caller.ask() for _ in range(3)))
    assert len(server.requests) == before + 3


async def test_the_limit_grows_again_after_a_run_of_replies():
    concurrency = Concurrency()
    async with concurrency.turn() as flight, concurrency.turn():
        assert concurrency.reduce(flight) and not concurrency.reduce(flight)
    for _ in range(REPLIES_BEFORE_MORE):
        assert concurrency.limit == 1
        concurrency.answered(flight)
    assert concurrency.limit == 2
