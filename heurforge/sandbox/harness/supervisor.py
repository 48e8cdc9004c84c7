"""The trusted process in a sandbox. It holds the clock and an online problem's future, and runs no candidate code.

It talks to the host on standard input and output, and exits when the host goes away.
"""

import contextlib
import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from heurforge.sandbox.harness import kernel_cache, seccomp
from heurforge.sandbox.harness.host import tell
from heurforge.sandbox.harness.load import Deadline, LoadMeter
from heurforge.sandbox.harness.wire import CHUNK, STAMP, Kind, Reader, frame, split
from heurforge.sandbox.harness.zygote_process import Link, SandboxFault, SolverFailure, ZygoteProcess

MAX_KEPT = 128 << 20
MAX_PROFILE = 30_000
RESOLUTION = 1.03
"""Of solutions that follow each other within this ratio of time, only the last is kept."""
PR_SET_CHILD_SUBREAPER = 36


class Supervisor:
    def __init__(self, *, strict: bool) -> None:
        self.host = Reader(lambda: os.read(0, CHUNK))
        self.zygotes: dict[str, ZygoteProcess] = {}
        self.kernel_builds: dict[str, int] = {}
        """The build of each kernel package that the zygotes here have loaded."""
        self.strict = strict
        self.meter: LoadMeter | None = None
        """Of the request in hand, once its clock has started."""

    def serve(self) -> None:
        tell(frame(Kind.READY))
        while True:
            kind, raw = self.host.read()
            request = json.loads(raw)
            name = request["id"]
            if kind == Kind.DROP:
                self.zygotes.pop(name).close()
                continue
            outcome = self.answer(kind, request)
            if name in self.zygotes and not self.zygotes[name].usable:
                self.zygotes.pop(name).close()
            tell(frame(Kind.OUTCOME, json.dumps(outcome | {"loaded": name in self.zygotes}).encode()))

    def answer(self, kind: int, request: dict[str, Any]) -> dict[str, Any]:
        """What happened counts only if the kernel cache was whole throughout. If not, the answer names the packages."""
        self.meter = None
        payload = self.host.read()[1]
        if kind == Kind.COMPILE and (stale := self.stale_kernels(request)):
            return {"stale": stale}
        outcome = self.attempt(kind, request, payload)
        stale = self.stale_kernels(request)
        return {"stale": stale} if stale else outcome

    def stale_kernels(self, request: dict[str, Any]) -> list[str]:
        stale = []
        for package in request["kernels"]:
            build = kernel_cache.build_time(package)
            if build is None or build != self.kernel_builds.setdefault(package, build):
                stale.append(package)
        return stale

    def attempt(self, kind: int, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        try:
            outcome = self.compile(request, payload) if kind == Kind.COMPILE else self.run(request, payload)
        except SolverFailure as failure:
            outcome = {"status": failure.args[0], "error": failure.args[1]}
        except TimeoutError:
            late = "compiling and a trial on a small instance took over" if kind == Kind.COMPILE else "no answer within"
            outcome = {"status": "timeout", "error": f"{late} {request['seconds']:g} s"}
        except (SandboxFault, OSError) as fault:
            return {"fault": str(fault)}
        return outcome | self.timing(request)

    def timing(self, request: dict[str, Any]) -> dict[str, float]:
        if self.meter is None:
            return {"seconds": 0.0, "waited": 0.0}
        seconds = self.meter.seconds()
        if not request["extends"]:
            seconds = min(seconds, request["seconds"])
        return {"seconds": seconds, "waited": min(self.meter.waited(), seconds)}

    def compile(self, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        self.zygotes[request["id"]] = zygote = ZygoteProcess(request["memory"])
        zygote.start(payload, strict=self.strict)
        self.meter = LoadMeter(zygote.process.pid)
        zygote.compile(Deadline(self.meter, request["seconds"], extends=request["extends"]))
        return {"status": "ok"}

    def run(self, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        task = frame(Kind.PAYLOAD, payload)
        observations = split(self.host.read()[1])
        zygote = self.zygotes[request["id"]]
        with zygote.child() as link:
            self.meter = meter = LoadMeter(link.pid)
            deadline = Deadline(meter, request["seconds"], extends=request["extends"])
            run = Run(zygote, link, meter, deadline, replay=request["replay"])
            try:
                link.send(task, deadline)
                if request["mode"] == "search":
                    run.collect()
                elif request["mode"] == "live":
                    run.reveal(self.relay(run.kept, meter))
                else:
                    run.reveal(iter(observations))
            finally:
                meter.stop()
        tell(b"".join(run.kept))
        return {"status": "ok", "phases": run.profile[:MAX_PROFILE].decode(errors="replace"), "offers": run.offers()}

    def relay(self, decisions: list[bytes], meter: LoadMeter) -> Iterator[bytes]:
        """Observations from a simulator on the host, which needs each decision before it gives the next."""
        message = frame(Kind.READY)
        while True:
            asked = time.perf_counter() - time.process_time()
            tell(message)
            kind, observation = self.host.read()
            meter.simulating += time.perf_counter() - time.process_time() - asked
            if kind != Kind.OBSERVATION:
                return
            yield observation
            message = decisions.pop()


class Run:
    """What one child sends about one instance."""

    def __init__(
        self, zygote: ZygoteProcess, link: Link, meter: LoadMeter, deadline: Deadline, *, replay: bool
    ) -> None:
        self._zygote, self._link, self._meter, self._deadline, self._replay = zygote, link, meter, deadline, replay
        self._digest = hashlib.sha256()
        self._kept_bytes = 0
        self._interval_began = 0.0
        self.kept: list[bytes] = []
        """Frames for the host: stamped solutions, or decisions."""
        self.profile = b"{}"
        """The solver's latest account of its phases."""

    def offers(self) -> str:
        return self._digest.hexdigest() if self._replay else ""

    def collect(self) -> None:
        """Takes solutions until the solver ends or the deadline comes. A replay has to end."""
        kind: int | None = None
        try:
            while kind != Kind.END:
                kind, payload = self._zygote.receive(self._link, self._deadline)
                if kind == Kind.SOLUTION:
                    self._keep_solution(payload)
                elif kind in (Kind.PROFILE, Kind.END):
                    self.profile = payload
                else:
                    raise SolverFailure("crash", "the solver wrote to the harness's channel")
        except TimeoutError:
            if self._replay or not self.kept:
                raise

    def reveal(self, observations: Iterator[bytes]) -> None:
        """Shows each observation only once the one before has its decision."""
        for observation in observations:
            self._link.send(frame(Kind.OBSERVATION, observation), self._deadline)
            decision = self._zygote.expect(self._link, Kind.DECISION, self._deadline)
            self._add_to_digest(decision)
            self._keep(frame(Kind.DECISION, decision))
            if self._kept_bytes > MAX_KEPT:
                raise SolverFailure("crash", f"the solver's decisions take more than {MAX_KEPT >> 20} MB")
        self._link.send(frame(Kind.END), self._deadline)
        self.profile = self._zygote.expect(self._link, Kind.END, self._deadline)

    def _keep_solution(self, solution: bytes) -> None:
        now = self._meter.seconds()
        self._deadline.left()  # raises if the solution is late
        self._add_to_digest(solution)
        if self.kept and now < self._interval_began * RESOLUTION:
            self._kept_bytes -= len(self.kept.pop())
        else:
            self._interval_began = now
        self._keep(frame(Kind.SOLUTION, STAMP.pack(now) + solution))
        if self._kept_bytes > MAX_KEPT:
            del self.kept[-2::-2]
            self._kept_bytes = sum(map(len, self.kept))

    def _keep(self, message: bytes) -> None:
        self.kept.append(message)
        self._kept_bytes += len(message)

    def _add_to_digest(self, payload: bytes) -> None:
        if self._replay:
            self._digest.update(frame(Kind.SOLUTION, payload))


def main(core: int, strict: bool) -> None:
    seccomp.prctl(seccomp.PR_SET_DUMPABLE, 0)  # hides this process's memory and descriptors from its own user
    seccomp.prctl(PR_SET_CHILD_SUBREAPER, 1)
    if sys.platform == "linux":
        os.sched_setaffinity(0, {core})
    supervisor = Supervisor(strict=strict)
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            supervisor.serve()
    finally:
        for zygote in supervisor.zygotes.values():
            zygote.close()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "strict")
