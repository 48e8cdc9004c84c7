"""One exchange with a server over HTTP."""

import json
import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import httpx2
import openai

from heurforge.llm.address import KEY_VARIABLE, Address
from heurforge.llm.completions import read_completion
from heurforge.llm.faults import Fault, Kind, fault_from
from heurforge.llm.request import reply_cap
from heurforge.llm.stream import Stream
from heurforge.llm.types import Reply, Usage

CONNECT_SECONDS = 5
KEEPALIVE_SECONDS = 30
GATEWAY_TIMEOUTS = (504, 524)
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")


class Connection:
    def __init__(self, address: Address, instant: float) -> None:
        self._address, self._instant = address, instant
        self._client = openai.AsyncOpenAI(
            base_url=address.url,
            api_key=address.key or "none",  # the SDK insists on one
            default_headers=address.headers,
            default_query=address.query,
            max_retries=0,
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._prepare]}
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def send(
        self, body: Mapping[str, Any], size: int, stream: Stream, progress: Callable[[], None]
    ) -> Reply | Fault:
        """`size` estimates the prompt's tokens. `stream` gathers what arrives, and `progress` is called as it grows."""
        path = "/chat/completions" if "messages" in body else "/responses"
        began = time.monotonic()
        try:
            response = await self._client.post(path, body=body, cast_to=httpx2.Response, stream=True)
        except (openai.APIConnectionError, httpx2.RequestError, OSError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            detail = str(cause or "") or "the connection was lost"
            if isinstance(cause, NEVER_SENT) or time.monotonic() - began < self._instant:
                return Fault(Kind.UNREACHABLE, detail)
            return Fault(Kind.CUT, detail, billed=None)
        except openai.APIStatusError as error:
            headers = error.response.headers
            reason = f"moved to {headers.get('location')}" if error.response.is_redirect else error.body
            fault = fault_from(error.status_code, reason, headers)
            if error.status_code in GATEWAY_TIMEOUTS and time.monotonic() - began >= self._instant:
                return replace(fault, kind=Kind.CUT, billed=None)
            return fault
        try:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                return _read_whole(await response.aread(), size, reply_cap(body))
            await _read_events(response, stream, progress)
        except (httpx2.RequestError, OSError) as error:
            if not stream.whole:
                return Fault(Kind.CUT, str(error) or "the connection was lost", billed=None)
        finally:
            await response.aclose()
        if not stream.whole:
            return Fault(Kind.CUT, "the stream ended before the reply did", billed=None)
        return read_completion(stream.body(), size, reply_cap(body))

    async def _prepare(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = _keep_alive
        if (
            self._address.key_variable != KEY_VARIABLE
        ):  # the SDK adds headers from OPENAI_* variables, meant for another
            for name in set(request.headers) - set(PLAIN_HEADERS):
                del request.headers[name]
            request.headers.update({"Authorization": f"Bearer {self._client.api_key}"} | self._address.headers)


async def _keep_alive(event: str, details: Mapping[str, Any]) -> None:
    """Routers forget a connection that is idle for a minute or more, as it is while a model reasons unseen."""
    if event == "connection.connect_tcp.complete":
        connected = details["return_value"].get_extra_info("socket")
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL):
            connected.setsockopt(socket.IPPROTO_TCP, option, KEEPALIVE_SECONDS)


async def _read_events(response: httpx2.Response, stream: Stream, progress: Callable[[], None]) -> None:
    async for data in response.aiter_bytes():
        before = stream.characters
        stream.feed(data)
        if stream.characters > before:
            progress()
        if stream.ended:
            return


def _read_whole(content: bytes, size: int, cap: int | None) -> Reply | Fault:
    text = content.decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        what = f"a body that is not JSON (is --base-url right?): {text}" if text.strip() else "an empty body"
        return Fault(Kind.EMPTY, f"HTTP 200 with {what}", billed=Usage(size, estimated=True))
    return read_completion(body, size, cap)
