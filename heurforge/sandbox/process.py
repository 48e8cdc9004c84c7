"""The harness as a plain process: limits and a system-call filter, but the user's files are readable."""

import contextlib
import importlib.util
import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from heurforge.errors import SandboxError
from heurforge.sandbox.base import ENVIRONMENT, SANDBOXED, SUPERVISOR, WARM, Channel, Limits, Notify, compiling
from heurforge.sandbox.harness.wire import CHUNK
from heurforge.solvers.cache import cache_root


def package_folders() -> list[Path]:
    """Where the packages that the harness needs are installed."""
    specs = map(importlib.util.find_spec, ("numpy", "numba", "llvmlite", "heurforge"))
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def environment() -> dict[str, str]:
    path = os.pathsep.join(dict.fromkeys(str(folder.parent) for folder in package_folders()))
    kept = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    return ENVIRONMENT | kept | {"PYTHONPATH": path, "HEURFORGE_CACHE": str(cache_root())}


class ProcessChannel:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock, self._said = threading.Lock(), ""
        with theirs:
            end = theirs.fileno()
            self._process = subprocess.Popen(
                command, stdin=end, stdout=end, stderr=self._errors, env=env, cwd="/", start_new_session=True
            )

    def send(self, data: bytes) -> None:
        self._socket.settimeout(60)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(timeout)
        return self._socket.recv(CHUNK)

    def close(self) -> str:
        with self._lock:
            if not self._errors.closed:
                with self._socket, self._errors:
                    with contextlib.suppress(OSError):
                        self._socket.shutdown(socket.SHUT_RDWR)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._process.wait(5)
                    self._process.kill()
                    self._process.wait()
                    self._errors.seek(0)
                    self._said = self._errors.read()[-2000:].decode(errors="replace")
            return self._said


class ProcessSandbox:
    name = "process"
    isolated = False

    def cores(self) -> list[int]:
        if sys.platform == "linux":
            return sorted(os.sched_getaffinity(0))
        return list(range(os.cpu_count() or 1))

    def warm(self, package: str, notify: Notify) -> None:
        command, output = [sys.executable, *WARM, package], ""
        with subprocess.Popen(
            command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            for line in process.stdout or ():
                output += line
                if line.startswith("compiling"):
                    notify(compiling(package))
        if process.returncode:
            raise SandboxError(
                f"The {package} kernels did not compile into {cache_root()} (HEURFORGE_CACHE moves that folder): "
                f"{output[-1500:]}"
            )

    def start(self, core: int, limits: Limits) -> Channel:
        return ProcessChannel([sys.executable, *SUPERVISOR, str(core), "lenient"], environment() | SANDBOXED)
