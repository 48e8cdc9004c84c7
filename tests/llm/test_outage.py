"""A run left overnight must outlast the server's bad hours, while a mistyped URL must not look like one."""

import asyncio
import time
from email.utils import formatdate

import pytest

from heurforge.llm.faults import fault_from
from heurforge.llm.outage import Backoff
from heurforge.llm.types import EndpointError
from tests.support.endpoint import Response, ScriptedEndpoint, completion, error


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Rate limit reached"),
        Response([{"error": {"message": "You exceeded your current quota. Please retry in 0.001s."}}], 429),
        error(408, "Timed out"),
        error(500, "context deadline exceeded"),
        Response(b"<h1>Bad Gateway</h1>", 502),
        error(503, "Loading model"),
        Response(drop=True),
        error(504, "Gateway Timeout"),
    ],
)
async def test_an_outage_is_outlasted_and_told_twice(serve, connect, fault):
    caller = connect(serve("before", *[fault] * 8, "after").url)
    assert [(await caller.ask()).text for _ in range(3)] == ["before", "after", "after"]
    began, ended = caller.notices
    assert "m is unavailable" in began and "m is back" in ended
    assert len(caller.bills) == 3


async def test_concurrent_requests_share_one_outage_which_other_models_do_not_end(serve, connect):
    down = {"m"}
    server = serve(lambda request: error(503, "Down") if request["model"] in down else "ok")
    caller = connect(server.url)
    asking = asyncio.gather(*(caller.ask() for _ in range(4)))
    await until(lambda: len(server.requests) > 12)
    await caller.ask(model="other")
    assert len(caller.notices) == 1
    down.clear()
    await asking
    assert len(caller.notices) == 2


async def test_retry_after_holds_back_new_requests_too(serve, connect):
    arrivals = []

    def script(request):
        arrivals.append(time.monotonic())
        return "ok" if arrivals[1:] else error(429, "Slow down", headers={"Retry-After": "0.4"})

    caller = connect(serve(script).url)
    first = asyncio.create_task(caller.ask())
    await until(lambda: caller.notices)
    await asyncio.gather(first, caller.ask())
    assert len(arrivals) == 3 and min(arrivals[1:]) >= arrivals[0] + 0.4


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": "300"}, 300), ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5)]
    + [({"retry-after": bad}, 0) for bad in ("nan", "inf", "-1", "soon", "Mon, 01 Jan 2001 00:00:00 GMT")],
)
def test_retry_after_forms(headers, seconds):
    assert fault_from(429, None, headers).retry_after == seconds


def test_retry_after_as_a_date():
    headers = {"retry-after": formatdate(time.time() + 1000, usegmt=True)}
    assert fault_from(503, None, headers).retry_after == pytest.approx(1000, abs=60)


def test_the_delay_doubles_up_to_its_cap_even_after_days():
    for failures, seconds in [(0, 1), (3, 8), (6, 60), (100_000, 60)]:
        assert 0.75 * seconds <= Backoff().delay(failures) <= seconds


@pytest.mark.parametrize("fault", [completion("late", delay=600), error(429, "No", headers={"Retry-After": "600"})])
async def test_waiting_can_be_cancelled(serve, connect, fault):
    server = serve(fault)
    caller = connect(server.url)
    asking = asyncio.create_task(caller.ask())
    await until(lambda: server.requests and (fault.delay or caller.notices))
    asking.cancel()
    await until(asking.done)
    assert asking.cancelled() and len(server.requests) == 1


async def test_a_server_that_never_answered_is_a_mistyped_url(connect, deaf):
    caller = connect(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
    with pytest.raises(EndpointError, match=r"cannot be reached.*--base-url"):
        await caller.ask()
    assert caller.notices == []


async def test_a_resumed_run_waits_for_its_server(connect, deaf):
    port = deaf.getsockname()[1]
    caller = connect(f"http://127.0.0.1:{port}/v1", patient=True)
    asking = asyncio.create_task(caller.ask())
    await until(lambda: caller.notices)
    await asyncio.sleep(0.2)  # past the time allowed for a first contact
    deaf.close()
    with ScriptedEndpoint(lambda request: "up", port):
        assert (await asking).text == "up"
