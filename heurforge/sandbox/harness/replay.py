"""The scripted clock of a replay, which makes a run depend on nothing but the solver, the instance and the seed.

Operator call number k, from 0, sees the time k * budget / calls. That alone would never end a loop that waits for the
clock. So each place in the code may read the clock a few times in a call, and after that sees it run on, twice as far
at each read. Reads are counted by place, so one more read outside a loop does not change how long the loop lasts.
"""

import functools
import sys
import time
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from heurforge.solvers import contract
from heurforge.solvers.driver import FILENAME, Driver

FREE_READS = 4
CLOCKS = ("perf_counter", "monotonic", "time", "process_time", "thread_time")
SCRIPTED_FILES = (FILENAME, contract.__file__)
"""Code elsewhere, such as numba's compiler, sees the real time."""


class ScriptedClock:
    """An online policy is called whatever the time, so with `online` the clock stops one call short of the budget."""

    def __init__(self, calls: int, *, online: bool) -> None:
        self._calls = calls
        self._last_call = calls - 1 if online else calls
        self._made = 0
        self._budget = 0.0
        self._reads: Counter[tuple[int, ...]] | None = None
        """By place, during a call."""
        self._looped = False

    def counted(self, operator: Callable[..., Any]) -> Callable[..., Any]:
        def call(state: contract.State, /, *arguments: Any, **knobs: Any) -> Any:
            if not self._made:
                self._budget = state.budget
            self._reads, self._looped = Counter(), False
            returned = operator(state, *arguments, **knobs)
            self._reads = None
            self._made += 1
            return returned

        return call

    def read(self, caller: FrameType) -> float:
        now = self._budget * (min(self._made, self._last_call) / self._calls)
        if self._reads is None:
            return now
        place = _place(caller)
        self._reads[place] += 1
        excess = self._reads[place] - FREE_READS
        step = self._budget / self._calls
        if excess > 0:
            self._looped = True
            doubled = step / 4 * 2.0 ** min(excess, 64)
            return now + min(doubled, self._budget + excess * step)
        if self._looped:  # code after a loop sees that it took time, but not that the budget is spent
            return now + step / 2
        return now


_clock: ScriptedClock | None = None


def wrap_clocks() -> None:
    """Call this before a mechanism loads, since it may keep the functions under other names."""
    for name in CLOCKS:
        setattr(time, name, _switchable(getattr(time, name), float))
        setattr(time, f"{name}_ns", _switchable(getattr(time, f"{name}_ns"), lambda seconds: round(seconds * 1e9)))


def begin(driver: Driver, calls: int, *, online: bool) -> None:
    """From now on this process's mechanism sees the scripted clock, which starts at 0."""
    global _clock
    _clock = ScriptedClock(calls, online=online)
    driver.operators = {name: _clock.counted(driver.operators[name]) for name in driver.mechanism.operators}


def widened(value: Any) -> Any:
    """Integers as 64 bits, so that a change of their width alone leaves the digest as it is."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        return value.astype(np.int64)
    return value


def _switchable(real: Callable[[], float], in_units: Callable[[float], float]) -> Callable[[], float]:
    @functools.wraps(real)
    def read() -> float:
        if _clock is None:
            return real()
        caller = sys._getframe(1)
        if caller.f_code.co_filename not in SCRIPTED_FILES:
            return real()
        return in_units(_clock.read(caller))

    return read


def _place(frame: FrameType | None) -> tuple[int, ...]:
    """The whole chain of calls, so that a helper which reads the clock counts apart for each of its callers."""
    chain: list[int] = []
    while frame is not None:
        chain += (id(frame.f_code), frame.f_lineno)
        frame = frame.f_back
    return tuple(chain)
