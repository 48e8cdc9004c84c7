"""Tells a run's clients where its server listens, through a file that counts only while that server locks it.

So a file that was left by a killed server, or that came with a copy of the run, is ignored. It names no host.
"""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FILENAME = "api.json"
HOST = "127.0.0.1"


class Address(NamedTuple):
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port:d}"

    @property
    def link(self) -> str:
        """For a browser, which sends no fragment to any server."""
        return f"{self.url}/#token={self.token}"


@contextlib.contextmanager
def published(folder: Path, address: Address) -> Iterator[None]:
    path = folder / FILENAME
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb", buffering=0) as file:
        try:
            file.write(json.dumps(address._asdict()).encode())
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
        finally:
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(path.lstat(), os.fstat(file.fileno())):  # a later server may have replaced it
                    path.unlink()


def find(folder: Path) -> Address | None:
    """The address of the run's live server, if it has one that this user may use."""
    with (
        contextlib.suppress(OSError),
        os.fdopen(os.open(folder / FILENAME, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file,
    ):
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Address(**json.load(file))
    return None
