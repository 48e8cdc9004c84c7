"""Runs any mechanism under any schedule, and records calls, seconds and gain per phase."""

import contextlib
import linecache
import math
import random
import re
import sys
import time
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heurforge.solvers.contract import Array, Counters, State
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.schedule import Phase, Plan, Schedule, Stop, plan
from heurforge.solvers.solver import digest

FILENAME = "mechanism.py"
PhaseProfile = dict[str, dict[str, float]]
PROFILES_PER_RUN = 10
_LOOKS_FOR_COUNT = re.compile(r"""(hasattr|getattr)\(\s*\w+,\s*["']count["']""")
"""A mechanism that asks whether `state.count` exists keeps its own data there, and expects to find none at first."""


@dataclass(frozen=True)
class Task:
    """One instance, as the driver receives it. For an online problem, `data` is the part known up front."""

    data: dict[str, Any]
    initial: Array
    size: int
    seconds: float
    seed: int = 0
    maximise: bool = False
    exhaust: bool = False
    """Search for all of `seconds`, whatever the schedule's stopping rules say."""


@dataclass
class _Run:
    operators: dict[str, Any]
    state: State
    counters: Counters
    share: Callable[[PhaseProfile], None] | None
    share_at: float = 0.0
    profile: PhaseProfile = field(default_factory=dict)
    stalled_rounds: int = 0
    improved_at: float = 0.0

    def over(self) -> bool:
        return self.state._finished or self.state.time_left() <= 0

    def phase(self, label: str, phase: Phase) -> None:
        state, function = self.state, self.operators[phase.op]
        row = self.profile.setdefault(label, _row())
        earlier_seconds, earlier_gain = row["seconds"], row["gain"]
        before, began, calls = state.best_value, state.elapsed(), 0
        while True:
            function(state, **phase.knobs)
            calls += 1
            now = state.elapsed()
            row["calls"] += 1
            row["seconds"] = earlier_seconds + now - began
            if state.best_value != before and math.isfinite(before):
                row["gain"] = earlier_gain + abs(state.best_value - before) / (abs(before) or 1.0)
            if self.share and now >= self.share_at:
                self.share_at = now + state.budget / PROFILES_PER_RUN
                self.share(self.profile | self.counts())
            if calls + 0.5 > phase.repeat or now - began >= phase.seconds or self.over():
                break
        if state.best_value != before:
            self.stalled_rounds, self.improved_at = 0, now

    def counts(self) -> PhaseProfile:
        return {f"count {name}": _row(total) for name, total in self.counters.totals.items()}

    def loop(self, phases: list[Phase], stop: Stop) -> None:
        labelled = [(f"loop[{i}] {p.op}", p, max(1, round(p.every))) for i, p in enumerate(phases)]
        rounds = 0
        while phases and rounds < stop.rounds and self.stalled_rounds < stop.stall_rounds and not self.over():
            if self.state.elapsed() - self.improved_at >= stop.stall_seconds:
                break
            rounds += 1
            self.stalled_rounds += 1
            for label, phase, every in labelled:
                stalled = not phase.after_stall or self.stalled_rounds > phase.after_stall
                if rounds % every == 0 and stalled and not self.over():
                    self.phase(label, phase)


class Driver:
    """Executes a mechanism's source in this process, so it belongs in a sandbox unless the source is trusted."""

    def __init__(self, source: str) -> None:
        self.mechanism = declarations(source)
        module = types.ModuleType(f"mechanism_{digest(source)}")
        sys.modules[module.__name__] = module
        linecache.cache[FILENAME] = (len(source), None, source.splitlines(keepends=True), FILENAME)
        exec(compile(source, FILENAME, "exec"), module.__dict__)
        self.operators = module.__dict__
        self._has_own_count = bool(_LOOKS_FOR_COUNT.search(source))

    def search(
        self,
        schedule: Schedule,
        task: Task,
        report: Callable[[Array], None],
        started: float | None = None,
        share: Callable[[PhaseProfile], None] | None = None,
    ) -> PhaseProfile:
        """Runs an anytime solver, which calls `report` with each better solution.

        `share` gets the profile so far a few times in a run, in case the run is killed before it returns.
        """
        steps, run = self._begin(schedule, task, report, started, share)
        for index, phase in enumerate(steps.start):
            if not run.over():
                run.phase(f"start[{index}] {phase.op}", phase)
        run.loop(steps.loop, Stop(task.seconds) if task.exhaust else steps.stop)
        return run.profile | run.counts()

    @contextlib.contextmanager
    def policy(
        self, schedule: Schedule, task: Task, started: float | None = None
    ) -> Iterator[tuple[Callable[[Any], Any], PhaseProfile]]:
        """Runs an online solver. Each observation goes to the first loop phase whose `until` lies ahead."""
        steps, run = self._begin(schedule, task, lambda solution: None, started)
        if not steps.loop:
            raise ValueError(f"the schedule has no loop phase for size {task.size}")
        rows = [_row() for _ in steps.loop]
        run.profile |= {f"loop[{i}] {phase.op}": rows[i] for i, phase in enumerate(steps.loop)}
        run.state.step, index = 0, 0

        def decide(observation: Any) -> Any:
            nonlocal index
            while index + 1 < len(rows) and run.state.step >= steps.loop[index].until:
                index += 1
            phase, began = steps.loop[index], time.perf_counter()
            decision = self.operators[phase.op](run.state, observation, **phase.knobs)
            rows[index]["calls"] += 1
            rows[index]["seconds"] += time.perf_counter() - began
            run.state.step += 1
            return decision

        yield decide, run.profile
        run.profile.update(run.counts())

    def rehearse(self, task: Task, observations: list[Any] | None = None) -> None:
        """Calls every operator with its default knobs, so that all compilation happens before any clock starts."""
        schedule = {"stop": {"seconds": task.seconds}}
        names = [name for name in self.mechanism.operators if name != "setup"]
        if observations is None:
            state = self._begin(schedule, task, lambda solution: None, None)[1].state
            for name in names * 2:
                if not state._finished:
                    self.operators[name](state)
            return
        for name in names:
            with self.policy(schedule | {"loop": [{"op": name}]}, task) as (decide, _):
                for observation in observations:
                    decide(observation)

    def _begin(
        self,
        schedule: Schedule,
        task: Task,
        report: Callable[[Array], None],
        started: float | None,
        share: Callable[[PhaseProfile], None] | None = None,
    ) -> tuple[Plan, _Run]:
        steps = plan(schedule, self.mechanism, task.size)
        counters = Counters()
        state = State(
            task.data,
            task.initial,
            size=task.size,
            seed=task.seed,
            budget=task.seconds if task.exhaust else min(task.seconds, steps.stop.seconds),
            maximise=task.maximise,
            report=report,
            started=time.perf_counter() if started is None else started,
            counters=counters,
        )
        if self._has_own_count:
            del state.count
        _seed_all(task.seed % 2**32)
        run = _Run(self.operators, state, counters, share)
        run.phase("setup", steps.setup)
        return steps, run


def _row(calls: float = 0) -> dict[str, float]:
    return {"calls": calls, "seconds": 0.0, "gain": 0.0}


def _seed_all(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "numba" in sys.modules:
        from heurforge.solvers.jit import seed_numba

        seed_numba(seed)
