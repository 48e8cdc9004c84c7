import contextlib
import os
import socket

import pytest

from heurforge.llm.address import Address
from heurforge.llm.endpoint import Endpoint
from tests.support.caller import Caller
from tests.support.endpoint import ScriptedEndpoint, in_turn


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """The developer's own key, endpoint and proxy play no part."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
async def connect():
    async with contextlib.AsyncExitStack() as stack:

        def connect(url, **options):
            caller = Caller(Endpoint, Address(url), **options)
            stack.push_async_callback(caller.source.close)
            return caller

        yield connect


@pytest.fixture
def serve():
    """Starts a server from a script, or from responses to give in turn."""
    with contextlib.ExitStack() as stack:
        yield lambda *script: stack.enter_context(
            ScriptedEndpoint(script[0] if callable(script[0]) else in_turn(*script))
        )


@pytest.fixture
def deaf():
    """A socket that holds a loopback port without listening, so that connections are refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held
