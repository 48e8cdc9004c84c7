"""Frames on a byte stream: a length, a kind and a payload."""

import struct
from collections.abc import Callable
from enum import IntEnum

HEADER = struct.Struct("<IB")
STAMP = struct.Struct("<d")
CHUNK = 1 << 18


class Kind(IntEnum):
    READY = 1
    COMPILE = 2
    RUN = 3
    DROP = 4
    PAYLOAD = 5
    SOLUTION = 6
    OBSERVATION = 7
    DECISION = 8
    END = 9
    FAILED = 10
    OUTCOME = 11
    PROFILE = 12
    ALIVE = 13


def frame(kind: Kind, payload: bytes = b"") -> bytes:
    return HEADER.pack(len(payload), kind) + payload


class Reader:
    """Cuts frames from what `receive` returns. Raises EOFError when it returns nothing, ValueError past `limit`."""

    def __init__(self, receive: Callable[[], bytes], limit: int = 1 << 32) -> None:
        self._receive, self._limit, self._buffer = receive, limit, bytearray()

    def fill(self) -> None:
        if not (chunk := self._receive()):
            raise EOFError
        self._buffer += chunk

    def take(self) -> tuple[int, bytes] | None:
        """The next frame, if all of it has arrived."""
        if len(self._buffer) < HEADER.size:
            return None
        length, kind = HEADER.unpack_from(self._buffer)
        if length > self._limit:
            raise ValueError(f"a message of {length:,} bytes, past the limit of {self._limit:,}")
        if len(self._buffer) < (end := HEADER.size + length):
            return None
        payload = bytes(self._buffer[HEADER.size : end])
        del self._buffer[:end]
        return kind, payload

    def read(self) -> tuple[int, bytes]:
        while (message := self.take()) is None:
            self.fill()
        return message


def split(raw: bytes) -> list[bytes]:
    """The payloads of frames that were joined end to end."""
    payloads, offset = [], 0
    while offset < len(raw):
        end = offset + HEADER.size + HEADER.unpack_from(raw, offset)[0]
        payloads.append(raw[offset + HEADER.size : end])
        offset = end
    return payloads
