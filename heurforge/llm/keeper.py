"""Runs a command in an empty folder, and sees that nothing of it outlives it or the daemon.

    python keeper.py LIFELINE PROGRAM [ARGUMENT ...]

LIFELINE is the reading end of a pipe whose other end only the daemon holds, so it closes however the daemon ends.
This file imports only the standard library, so that it starts quickly.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
CANNOT_START = 127


def main(lifeline: int, command: list[str]) -> int:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # the command's orphans become this process's children
    with tempfile.TemporaryDirectory(prefix="heurforge-", ignore_cleanup_errors=True) as folder:
        try:
            child = subprocess.Popen(command, cwd=folder, env=os.environ | {"PWD": folder}, process_group=0)
        except OSError as error:
            print(error, file=sys.stderr)
            return CANNOT_START
        threading.Thread(target=_end_with_daemon, args=(lifeline, child), daemon=True).start()
        signal.signal(signal.SIGTERM, lambda *_: child.kill())
        code = child.wait()
        while orphans := _children():
            for pid in orphans:
                with contextlib.suppress(PermissionError):
                    os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
    return code if code >= 0 else 128 - code


def _end_with_daemon(lifeline: int, child: "subprocess.Popen[bytes]") -> None:
    os.read(lifeline, 1)
    child.kill()


def _children() -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                children.append(int(process.name))
    return children


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
