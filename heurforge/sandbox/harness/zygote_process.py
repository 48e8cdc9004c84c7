"""Starts, watches and ends one zygote and its children, for the supervisor.

The zygote is stopped whenever an instance is in the sandbox and may fork once per instance, so no process that has
seen an instance outlives it.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from heurforge.sandbox.harness import host, seccomp
from heurforge.sandbox.harness.load import Deadline, own_time
from heurforge.sandbox.harness.wire import CHUNK, Kind, Reader, frame

MAX_MESSAGE = 32 << 20
MAX_OUTPUT = 1 << 20
START_SECONDS = 60
FORK_SECONDS = 10


class SolverFailure(Exception):
    """The candidate's fault, as (status, message)."""


class SandboxFault(Exception):
    """The sandbox's own fault."""


class Link:
    """A socket to a process that is not trusted."""

    def __init__(self, connection: socket.socket, pid: int) -> None:
        self.socket, self.pid = connection, pid
        self.reader = Reader(lambda: connection.recv(CHUNK), MAX_MESSAGE)

    def send(self, data: bytes, deadline: Deadline) -> None:
        """Raises TimeoutError at the deadline. If the process has gone, the next read says why."""
        unsent = memoryview(data)
        with contextlib.suppress(ConnectionError):
            while unsent:
                self.socket.settimeout(_next_wait(deadline))
                with contextlib.suppress(TimeoutError):
                    unsent = unsent[self.socket.send(unsent) :]


class ZygoteProcess:
    def __init__(self, memory: int) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-SsP", "-m", f"{__package__}.zygote", str(theirs.fileno()), str(memory)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        assert self.process.stdout
        self.control, self.output = Link(ours, self.process.pid), self.process.stdout.fileno()
        os.set_blocking(self.output, False)
        self.listener: int | None = None
        self.descriptors: dict[str, str] = {}
        self.printed = b""
        self.may_fork = False
        self.usable = False

    def start(self, payload: bytes, *, strict: bool) -> None:
        """Returns when the process is confined. No candidate code has run until then."""
        try:
            self._confine(payload, strict)
        except (SolverFailure, OSError) as error:
            self._drain()
            raise SandboxFault(f"the harness did not start: {error} {self.printed.decode(errors='replace')}") from None

    def compile(self, deadline: Deadline) -> None:
        self.control.send(b"2", deadline)
        self.expect(self.control, Kind.READY, deadline)
        self._stop()
        self.usable = True

    @contextlib.contextmanager
    def child(self) -> Iterator[Link]:
        """A fresh fork of the zygote, which is killed at the end of the block."""
        ours, theirs = socket.socketpair()
        with ours:
            self.usable, self.may_fork, self.printed = False, True, b""
            with theirs:
                self.control.socket.settimeout(FORK_SECONDS)
                socket.send_fds(self.control.socket, [b"f"], [theirs.fileno()])
            os.kill(self.process.pid, signal.SIGCONT)
            claimed = self.expect(self.control, Kind.READY, own_time(self.process.pid, FORK_SECONDS))
            self._stop()
            link = Link(ours, self._verify_child(claimed))
            self.usable = True
            try:
                self.expect(link, Kind.READY, own_time(link.pid, FORK_SECONDS))
                yield link
            finally:
                self._end(link)

    def expect(self, link: Link, kind: Kind, deadline: Deadline) -> bytes:
        found, payload = self.receive(link, deadline)
        if found != kind:
            raise SolverFailure("crash", "the solver wrote to the harness's channel")
        return payload

    def receive(self, link: Link, deadline: Deadline) -> tuple[int, bytes]:
        """The next frame, keeping watch on output and forks meanwhile. Raises TimeoutError at the deadline."""
        try:
            while (message := link.reader.take()) is None:
                self._wait(link, deadline)
        except (EOFError, ConnectionError):
            raise self._death(link.pid) from None
        except ValueError as error:
            raise SolverFailure("crash", f"the solver sent {error}") from None
        if message[0] == Kind.FAILED:
            status, _, text = message[1][:20_000].decode(errors="replace").partition(" ")
            raise SolverFailure(status if status in ("compile", "memory") else "crash", text)
        return message

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        with self.process, self.control.socket:
            if self.listener is not None:
                os.close(self.listener)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-self.process.pid, 0):  # its children, which pass to the supervisor
                pass

    def _confine(self, payload: bytes, strict: bool) -> None:
        deadline = own_time(self.process.pid, START_SECONDS)
        self.control.send(frame(Kind.PAYLOAD, payload), deadline)
        while not select.select([self.control.socket], [], [], _next_wait(deadline))[0]:
            pass
        said, listeners, _, _ = socket.recv_fds(self.control.socket, 1024, 1)
        if listeners:
            self.listener = listeners[0]
        elif strict:
            raise OSError(said.decode())
        self.control.send(b"1", deadline)
        self.expect(self.control, Kind.READY, deadline)
        self.descriptors = self._open_files()

    def _wait(self, link: Link, deadline: Deadline) -> None:
        watched = [0, self.output, link.socket.fileno()]
        if self.listener is not None:
            watched.append(self.listener)
        ready = select.select(watched, [], [], _next_wait(deadline))[0]
        if 0 in ready:
            raise SystemExit  # the host speaks only when asked, so it has gone
        if self.output in ready:
            self._drain()
        if link.socket.fileno() in ready:
            link.reader.fill()
        elif self.listener is not None and self.listener in ready:
            if not self.may_fork:
                self.usable = False
                raise SolverFailure("crash", "the solver tried to start a process")
            self.may_fork = False
            seccomp.permit_fork(self.listener)

    def _drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self.printed += os.read(self.output, MAX_OUTPUT)
        if len(self.printed) > MAX_OUTPUT:
            self.printed = b""
            raise SolverFailure("crash", f"the solver printed more than {MAX_OUTPUT >> 20} MB")

    def _stop(self) -> None:
        os.kill(self.process.pid, signal.SIGSTOP)
        if not os.WIFSTOPPED(os.waitpid(self.process.pid, os.WUNTRACED)[1]):
            raise SolverFailure("crash", "the solver's process ended")
        if self._open_files() != self.descriptors:
            raise SolverFailure("crash", "the solver keeps a file open between instances")

    def _open_files(self) -> dict[str, str]:
        return {path.name: str(path.readlink()) for path in Path(f"/proc/{self.process.pid}/fd").glob("*")}

    def _verify_child(self, claimed: bytes) -> int:
        """Earlier children are dead and only one fork was permitted, so a living member of the group is that fork."""
        with contextlib.suppress(ValueError, OverflowError, OSError):
            pid = int(claimed)
            if pid > 0 and pid != self.process.pid == os.getpgid(pid) and _stat(pid)[:1] != ["Z"]:
                self.may_fork = False
                return pid
        raise SolverFailure("crash", "the solver interfered with the harness")

    def _end(self, link: Link) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(link.pid, signal.SIGKILL)
        while _stat(link.pid)[:1] not in ([], ["Z"]):
            time.sleep(0.0002)
        with contextlib.suppress(SolverFailure):
            self._drain()

    def _death(self, pid: int) -> SolverFailure:
        self._drain()
        said = self.printed[-1000:].decode(errors="replace")
        stat = _stat(pid)
        code = os.waitstatus_to_exitcode(int(stat[49])) if stat and stat[0] != "T" else 0
        if code == -signal.SIGKILL or "bad_alloc" in said or "out of memory" in said:
            return SolverFailure("memory", "the solver ran out of memory")
        if code < 0:
            cause = "; in compiled code this usually means an index out of bounds" if code == -signal.SIGSEGV else ""
            return SolverFailure(
                "crash", f"the solver was killed by signal {-code} ({signal.strsignal(-code)}){cause}\n{said}"
            )
        return SolverFailure("crash", f"the solver exited with code {code}\n{said}")


def _next_wait(deadline: Deadline) -> float:
    """How long to block for. The host cannot know when a deadline that extends will come, so it gets heartbeats."""
    if not deadline.extends:
        return deadline.left()
    host.heartbeat()
    return min(deadline.left(), host.HEARTBEAT_SECONDS)


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on; none where there is no such file."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []
