"""Runs the API on loopback, inside the caller's event loop."""

import asyncio
import contextlib
import secrets
import shlex
import socket
from collections.abc import AsyncIterator, Callable

from heurforge.daemon.api.address import HOST, Address, published
from heurforge.errors import InputError
from heurforge.settings import Settings
from heurforge.store.store import Store


@contextlib.asynccontextmanager
async def serving(
    store: Store, settings: Settings, notify: Callable[[str], None], *, publish: bool = True
) -> AsyncIterator[Address]:
    """What `notify` is told holds no token, so it may be logged. With `publish`, the run's clients come here."""
    import uvicorn  # not at the top: a client of a running server needs neither

    from heurforge.web.api.app import create_app

    class Server(uvicorn.Server):
        capture_signals = staticmethod(contextlib.nullcontext)  # type: ignore[assignment]

    with _listener(settings.port) as listener:
        address = Address(listener.getsockname()[1], secrets.token_urlsafe(24))
        config = uvicorn.Config(
            create_app(store, address.token, settings),
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_config=None,
            log_level="critical",  # errors go to the client
            timeout_graceful_shutdown=1,
        )
        server = Server(config)
        task = asyncio.create_task(server.serve([listener]))
        try:
            with published(store.folder, address) if publish else contextlib.nullcontext():
                command = f"heurforge dashboard --run {shlex.quote(str(store.folder))}"
                notify(f"The dashboard is at {address.url}; `{command}` prints a link that signs you in.")
                yield address
        finally:
            server.should_exit = True
            await task


def _listener(port: int) -> socket.socket:
    if port > 65535:
        raise InputError(f"--port must be at most 65535, not {port}.")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot listen: {error.strerror}. Choose another --port, or 0 for any.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
