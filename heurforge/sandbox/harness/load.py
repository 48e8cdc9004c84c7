"""Measures, from outside a process, for how long something else had its core. Without Linux's /proc, that is 0."""

import os
import time
from pathlib import Path
from typing import NamedTuple

TICK = 1 / os.sysconf("SC_CLK_TCK")
"""The unit of /proc/stat, in seconds. The difference of two readings can be wrong by this much."""
WAKE_UP_SECONDS = 30e-6
"""About the longest that an idle core takes to start a process. Linux counts that as delay, but it is not load."""


class Usage(NamedTuple):
    """Seconds, but for `starts`. A delay is time for which a process was ready to run and did not.

    It includes time for which its control group was throttled. Linux adds it up when the process next runs.
    """

    wall: float
    solver_ran: float
    solver_delay: float
    starts: float
    """How many times the solver was put on the core."""
    supervisor_ran: float
    supervisor_delay: float
    idle: float
    steal: float
    """Time for which a hypervisor gave the core to another machine."""

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(*(now - then for now, then in zip(self, earlier, strict=True)))


def waited(run: Usage, settled: Usage, simulating: float = 0.0) -> float:
    """The seconds of `run` that the solver and its supervisor, which share a core, lost to others.

    `settled` starts with `run` and ends later, when a delay that was still open at the end has been added up.
    `simulating` is the time for which both waited for the host's simulator.

    The loss is at most the time in which neither ran. Within that, it is the larger of two estimates:
    - Their delays, less all that each can have caused the other. This is exact unless they take turns quickly.
    - What others used of the core, up to the sum of their delays. This is known only to a tick.
    """
    neither_ran = run.wall - run.solver_ran - run.supervisor_ran - simulating
    solver_delay = settled.solver_delay - settled.supervisor_ran - settled.starts * WAKE_UP_SECONDS
    supervisor_delay = run.supervisor_delay - run.solver_ran
    by_delay = max(solver_delay, 0.0) + max(supervisor_delay, 0.0)
    by_use = min(neither_ran - run.idle - TICK, settled.solver_delay + run.supervisor_delay)

    steal = max(run.steal - TICK, 0.0)
    busy_share = min(run.solver_ran / max(run.wall - steal, TICK), 1.0)
    stolen = steal * busy_share
    lost = min(max(by_delay, by_use) + stolen, neither_ran)
    return max(lost, stolen)  # some kernels count stolen time as time run


class LoadMeter:
    """Watches a process on the caller's core, from `started` until `stop`."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._first = _usage(pid)
        self._last: Usage | None = None
        self._stopped: float | None = None
        self.simulating = 0.0
        self.started = time.perf_counter()

    def stop(self) -> None:
        self._stopped = time.perf_counter()
        self._last = _usage(self._pid)

    def seconds(self) -> float:
        return (self._stopped or time.perf_counter()) - self.started

    def waited(self) -> float:
        """Ask before the process is reaped."""
        now = _usage(self._pid)
        if self._first is None or now is None:
            return 0.0
        run = (self._last or now).since(self._first)
        return waited(run, now.since(self._first), self.simulating)


class Deadline:
    """Comes `seconds` after the meter's start. If `extends`, time that is lost to load does not count."""

    def __init__(self, meter: LoadMeter, seconds: float, *, extends: bool) -> None:
        self._meter, self._seconds, self.extends = meter, seconds, extends
        self._extension = 0.0

    def left(self) -> float:
        """Raises TimeoutError when no time is left."""
        spent = self._meter.seconds()
        if self.extends and spent >= self._seconds + self._extension:
            self._extension = self._meter.waited()
        left = self._seconds + self._extension - spent
        if left <= 0:
            raise TimeoutError
        return left


def own_time(pid: int, seconds: float) -> Deadline:
    """A deadline that counts only the time in which the process has its core or sleeps."""
    return Deadline(LoadMeter(pid), seconds, extends=True)


def _usage(pid: int) -> Usage | None:
    try:
        idle, steal = _idle_and_steal()
        ran, delay, starts = map(int, Path(f"/proc/{pid}/schedstat").read_bytes().split())
        own_delay = int(Path("/proc/self/schedstat").read_bytes().split()[1])
    except OSError:
        return None
    return Usage(time.perf_counter(), ran / 1e9, delay / 1e9, starts, time.process_time(), own_delay / 1e9, idle, steal)


def _idle_and_steal() -> tuple[float, float]:
    lines = Path("/proc/stat").read_bytes().splitlines()
    label = b"cpu%d " % min(os.sched_getaffinity(0))
    for line in lines:
        if line.startswith(label):
            _user, _nice, _system, idle, io_wait, _irq, _soft_irq, steal = map(int, line.split()[1:9])
            return (idle + io_wait) * TICK, steal * TICK
    return 0.0, 0.0  # some containers number their cores anew
