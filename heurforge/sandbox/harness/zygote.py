"""Compiles one mechanism on dummy instances, then forks a child for each real one.

From `Driver(...)` on, this process and its children belong to the candidate, so the supervisor trusts nothing
that they say.
"""

import contextlib
import gc
import importlib
import json
import os
import resource
import signal
import socket
import sys
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

from heurforge.sandbox.harness import replay, seccomp
from heurforge.sandbox.harness.wire import CHUNK, Kind, Reader, frame
from heurforge.solvers.codec import decode_value, encode_value, unpack
from heurforge.solvers.driver import FILENAME, Driver, PhaseProfile, Task
from heurforge.solvers.mechanism import IMPORTS, declarations

ALLOWED = sys.stdlib_module_names | {"numpy", "numba", "llvmlite", "heurforge"}


class OnlyAllowedImports:
    """Makes every sandbox offer the same packages as an export has."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name.partition(".")[0] not in ALLOWED and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(f"No module named {name!r}: a mechanism may import {IMPORTS}", name=name)


def main(descriptor: int, memory: int) -> None:
    seccomp.prctl(seccomp.PR_SET_PDEATHSIG, signal.SIGKILL)
    sys.meta_path.insert(0, OnlyAllowedImports())
    replay.wrap_clocks()
    control = socket.socket(fileno=descriptor)
    request = unpack(Reader(lambda: control.recv(CHUNK)).read()[1])
    if "numba" in request["source"] or declarations(request["source"]).kernels:
        importlib.import_module("heurforge.solvers.jit")
    confine(control, memory)
    try:
        driver = Driver(request["source"])
    except BaseException as error:
        fail(control, error, "compile")
    try:
        for task, observations in request["rehearsals"]:
            driver.rehearse(Task(**task), observations)
    except BaseException as error:
        fail(control, error, "crash")
    gc.freeze()
    control.sendall(frame(Kind.READY))
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
        if (child := os.fork()) == 0:
            control.close()
            serve(driver, socket.socket(fileno=descriptors[0]))
        os.close(descriptors[0])
        control.sendall(frame(Kind.READY, str(child).encode()))


def confine(control: socket.socket, memory: int) -> None:
    """Sets the limits, hands the supervisor the filter's listener, and waits until it has inspected this process."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    if sys.platform == "linux":
        Path("/proc/self/oom_score_adj").write_text("1000")
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + memory, mapped + memory))
    try:
        listener = seccomp.install()
    except OSError as error:
        control.sendall(str(error).encode())
    else:
        socket.send_fds(control, [b"confined"], [listener])
        os.close(listener)
    control.recv(1)
    control.sendall(frame(Kind.READY))
    control.recv(1)


def serve(driver: Driver, channel: socket.socket) -> NoReturn:
    seccomp.prctl(seccomp.PR_SET_PDEATHSIG, signal.SIGKILL)
    try:
        reader = Reader(lambda: channel.recv(CHUNK))
        channel.sendall(frame(Kind.READY))
        payload = reader.read()[1]
        started = time.perf_counter()
        request = unpack(payload)
        schedule, task = request["schedule"], Task(**request["task"])
        replaying = request["calls"] is not None
        if replaying:
            replay.begin(driver, request["calls"], online=request["online"])
            started = 0.0

        def send(kind: Kind, value: Any) -> None:
            channel.sendall(frame(kind, encode_value(replay.widened(value) if replaying else value)))

        def share(profile: PhaseProfile) -> None:
            channel.sendall(frame(Kind.PROFILE, json.dumps(profile).encode()))

        if request["online"]:
            with driver.policy(schedule, task, started) as (decide, phases):
                while (message := reader.read())[0] == Kind.OBSERVATION:
                    send(Kind.DECISION, decide(decode_value(message[1])))
        else:
            phases = driver.search(schedule, task, lambda best: send(Kind.SOLUTION, best), started, share)
        channel.sendall(frame(Kind.END, json.dumps(phases).encode()))
    except BaseException as error:
        fail(channel, error, "crash")
    os._exit(0)


def fail(channel: socket.socket, error: BaseException, status: str) -> NoReturn:
    if isinstance(error, MemoryError):
        status = "memory"
    elif type(error).__module__.startswith("numba") or isinstance(error, ImportError):
        status = "compile"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == FILENAME][-4:]
    where = "".join(f"line {f.lineno}, in {f.name}: {f.line}\n" for f in frames)
    with contextlib.suppress(OSError):
        channel.sendall(frame(Kind.FAILED, f"{status} {where}{type(error).__name__}: {error}".encode(errors="replace")))
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
