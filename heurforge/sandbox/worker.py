"""One sandbox on one core, driven from the host. Blocking: the pool gives each worker a thread."""

import json
import platform
import time
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from heurforge.errors import Infeasible, SandboxError
from heurforge.problems.base import Data, Problem
from heurforge.sandbox import referee
from heurforge.sandbox.base import LOADED_MECHANISMS, Channel, Job, Limits, Notify, Sandbox, WorkerState
from heurforge.sandbox.harness.wire import Kind, Reader, frame
from heurforge.solvers.cache import packages
from heurforge.solvers.codec import encode_value, pack
from heurforge.solvers.local import advance, rehearsal, task_for
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.result import Result, Status
from heurforge.solvers.solver import Solver

ATTEMPTS = 4
PATIENCE = 90.0
"""Seconds past a job's own limit after which a silent supervisor counts as broken. One that load delays says so."""
REPLAY_FACTOR, REPLAY_EXTRA_SECONDS = 10, 5.0
"""A replay may really take this many times its scripted budget, plus these seconds, plus what it loses to load."""
QUIET_SHARE = 0.05
"""A timeout in compiling is remembered only if load took no more than this share of the time."""
REMEMBERED_FAILURES = 32


class Worker:
    def __init__(
        self, sandbox: Sandbox, core: int, problem: Problem, dummies: list[Data], limits: Limits, notify: Notify
    ) -> None:
        self.state = WorkerState(f"core {core}", sandbox.name)
        self.machine = platform.node()
        self.loaded: dict[str, None] = {}
        """The ids of compiled mechanisms, the most recently used last."""
        self._sandbox, self._core, self._problem, self._limits, self._notify = sandbox, core, problem, limits, notify
        self._rehearsals = [(vars(task), seen) for task, seen in (rehearsal(problem, data) for data in dummies)]
        self._broken: dict[str, Result] = {}
        self._channel: Channel | None = None
        self._stale_kernels: list[str] = []
        """Packages that the sandbox found missing or damaged, to be compiled before it starts again."""
        self._closed = False

    def run(self, job: Job) -> Result:
        """A fault of the sandbox reruns the job in a new one; `SandboxError` if that keeps happening."""
        began, self.state.busy = time.perf_counter(), True
        try:
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    self._compile_kernels()
                    result = self._load(job.solver) or self._execute(job)
                    break
                except (OSError, EOFError, SandboxError) as error:
                    said = self._reset()
                    if self._closed or attempt == ATTEMPTS:
                        cause = f"{str(error) or 'it closed its connection'} {said}".strip()
                        raise SandboxError(f"The {self._sandbox.name} sandbox failed: {cause}") from None
                except BaseException:
                    self._reset()
                    raise
            self.state.runs += 1
            return replace(result, machine=self.machine)
        finally:
            self.state.busy = False
            self.state.busy_seconds += time.perf_counter() - began

    def close(self) -> None:
        """May be called from another thread, and then ends the job in hand."""
        self._closed = True
        if channel := self._channel:
            channel.close()

    def _reset(self) -> str:
        channel, self._channel = self._channel, None
        self.loaded = {}
        return channel.close() if channel else ""

    def _compile_kernels(self) -> None:
        while self._stale_kernels and not self._closed:
            self._sandbox.warm(self._stale_kernels.pop(), self._notify)

    def _load(self, solver: Solver) -> Result | None:
        """Compiles the mechanism unless it is loaded. Returns the failure, if it is one."""
        name = solver.mechanism_id
        if name in self._broken:
            return self._broken[name]
        if name not in self.loaded:
            if len(self.loaded) == LOADED_MECHANISMS:
                oldest = next(iter(self.loaded))
                del self.loaded[oldest]
                self._send(Kind.DROP, {"id": oldest})
            request = _request(solver, self._limits.compile_seconds, extends=True, memory=self._limits.memory_mb << 20)
            self._send(Kind.COMPILE, request, pack({"source": solver.mechanism, "rehearsals": self._rehearsals}))
            outcome = self._outcome(name)[1]
            self.state.compilations += 1
            if outcome["status"] != "ok":
                return self._compile_failure(name, outcome)
        self.loaded[name] = self.loaded.pop(name, None)
        return None

    def _compile_failure(self, name: str, outcome: dict[str, Any]) -> Result:
        failure = referee.failure(outcome["status"], outcome["error"])
        if failure.status is Status.TIMEOUT and outcome["waited"] > QUIET_SHARE * outcome["seconds"]:
            return replace(failure, seconds=outcome["seconds"], waited=outcome["waited"])
        if len(self._broken) == REMEMBERED_FAILURES:
            del self._broken[next(iter(self._broken))]
        self._broken[name] = failure
        return failure

    def _execute(self, job: Job) -> Result:
        problem, data, name = self._problem, job.instance.data, job.solver.mechanism_id
        replay = job.calls is not None
        if replay:
            budget, limit = job.seconds, REPLAY_FACTOR * job.seconds + REPLAY_EXTRA_SECONDS
        else:
            margin = min(0.002 + job.seconds / 100, job.seconds / 4, 0.1)  # for the last solution to arrive in time
            budget, limit = job.seconds - margin, job.seconds
        task = task_for(problem, data, budget, job.seed, exhaust=job.exhaust)
        payload = pack(
            {"schedule": job.solver.schedule, "task": vars(task), "online": bool(problem.online), "calls": job.calls}
        )
        mode, stream, simulator = "search", b"", None
        if problem.online:
            if isinstance(observations := problem.online.observe(data), np.ndarray):
                mode, stream = "stream", b"".join(frame(Kind.OBSERVATION, encode_value(row)) for row in observations)
            else:
                mode, simulator = "live", observations
        request = _request(job.solver, limit, extends=replay, replay=replay, mode=mode)
        self._send(Kind.RUN, request, payload, stream)
        messages, outcome = self._outcome(name, simulator)
        if outcome["status"] != "ok":
            result = referee.failure(outcome["status"], outcome["error"])
        elif problem.online:
            result = referee.judge_decisions(problem, data, messages, outcome)
        else:
            result = referee.judge_search(problem, data, task.initial, messages, outcome)
        offers = outcome["offers"] if result.ok else ""
        return replace(result, seconds=outcome["seconds"], waited=outcome["waited"], offers=offers)

    def _send(self, kind: Kind, request: dict[str, Any], *payloads: bytes) -> None:
        self._timeout = request.get("seconds", 0) + PATIENCE
        if self._channel is None and not self._closed:
            channel = self._channel = self._sandbox.start(self._core, self._limits)
            self._reader = Reader(lambda: channel.receive(self._timeout))
            self._reader.read()
        if self._closed or self._channel is None:
            raise SandboxError("it was closed")
        frames = [frame(kind, json.dumps(request).encode()), *(frame(Kind.PAYLOAD, p) for p in payloads)]
        self._channel.send(b"".join(frames))

    def _outcome(
        self, name: str, simulator: Generator[Any, Any, None] | None = None
    ) -> tuple[list[bytes], dict[str, Any]]:
        """Reads up to the supervisor's verdict, answering each decision with the simulator's next observation."""
        assert self._channel
        messages, refusal = [], {}
        while (message := self._reader.read())[0] != Kind.OUTCOME:
            if message[0] == Kind.ALIVE:
                continue
            if message[0] != Kind.READY:
                messages.append(message[1])
            if simulator:
                try:
                    seen = advance(simulator, referee.decode(messages[-1]) if messages else None)
                except Infeasible as error:
                    seen, refusal = None, {"status": "infeasible", "error": str(error)}
                self._channel.send(frame(Kind.END) if seen is None else frame(Kind.OBSERVATION, encode_value(seen)))
        outcome = json.loads(message[1])
        if "stale" in outcome:
            self._stale_kernels = outcome["stale"]
            raise SandboxError(f"its cache keeps losing the {' and '.join(outcome['stale'])} kernels")
        if "fault" in outcome:
            raise SandboxError(outcome["fault"])
        if not outcome["loaded"]:
            self.loaded.pop(name, None)
        return messages, outcome | refusal


def _request(solver: Solver, seconds: float, *, extends: bool, **details: Any) -> dict[str, Any]:
    """With `extends`, time that is lost to load does not count against `seconds`."""
    kernels = declarations(solver.mechanism).kernels
    if kernels:
        kernels &= set(packages())
    return {"id": solver.mechanism_id, "kernels": sorted(kernels), "seconds": seconds, "extends": extends, **details}
