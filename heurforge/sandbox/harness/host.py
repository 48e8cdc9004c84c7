"""The supervisor's messages to the host, on standard output."""

import sys
import time

from heurforge.sandbox.harness.wire import Kind, frame

HEARTBEAT_SECONDS = 1.0

_last_sent = 0.0


def tell(data: bytes) -> None:
    global _last_sent
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
    _last_sent = time.perf_counter()


def heartbeat() -> None:
    """Shows the host that a wait which load has made long is not a broken sandbox."""
    if time.perf_counter() - _last_sent >= HEARTBEAT_SECONDS:
        tell(frame(Kind.ALIVE))
