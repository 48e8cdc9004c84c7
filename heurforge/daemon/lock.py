"""One daemon per run. The kernel releases the lock when its holder dies, however that happens."""

import contextlib
import fcntl
import os
import platform
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from heurforge.errors import HeurforgeError, InputError

FILENAME, LOG = "daemon.lock", "daemon.log"


@contextlib.contextmanager
def hold(folder: Path) -> Iterator[None]:
    with (folder / FILENAME).open("a+") as lock:
        for _ in range(10):  # `holder` takes the lock for an instant
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        else:
            raise InputError(
                f"Process {holder(folder)} is already working on {folder}. `heurforge stop --run {folder}` ends it."
            )
        lock.truncate(0)
        lock.write(f"{os.getpid()} {platform.node()}")
        lock.flush()
        yield


def holder(folder: Path) -> int | None:
    """The process id of the run's daemon, if there is one; 0 in the instant before it has written its id."""
    return found[0] if (found := _held(folder)) else None


def end_holder(folder: Path, seconds: float, *, force: bool = False) -> int | None:
    """Signals the run's daemon and waits until it has let go. Returns its process id, if there was one."""
    deadline, signalled = time.monotonic() + seconds, None
    while (found := _held(folder)) and signalled in (None, found[0]):
        pid, host = found
        if pid and not signalled:
            if host != platform.node():
                raise InputError(f"The daemon is process {pid} on {host}. Run `heurforge stop` there.")
            with contextlib.suppress(ProcessLookupError):
                signalled = pid
                os.kill(pid, signal.SIGKILL if force else signal.SIGTERM)
        if time.monotonic() > deadline:
            raise HeurforgeError(
                f"Process {pid} is still stopping after {seconds:g} s. `--force` kills it, and loses no record."
            )
        time.sleep(0.05)
    return signalled


def _held(folder: Path) -> tuple[int, str] | None:
    with contextlib.suppress(FileNotFoundError), (folder / FILENAME).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            pid, _, host = lock.read().partition(" ")
            return int(pid or 0), host
    return None
