"""Random changes to a schedule, steered by the parent's runs."""

import copy
import math
from collections.abc import Callable, Sequence
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np

from heurforge.agents.proposing.evidence import phase_means
from heurforge.agents.proposing.proposer import Proposal
from heurforge.evaluation.scores import Score
from heurforge.solvers.mechanism import Knob, declarations
from heurforge.solvers.schedule import amount
from heurforge.solvers.solver import Solver


class Editor:
    """Each edit changes `schedule` and says what it did, or returns None where it does not apply."""

    def __init__(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator, *, online: bool) -> None:
        self.mechanism, self.operators = parent.mechanism, declarations(parent.mechanism).operators
        self.schedule = copy.deepcopy(parent.schedule)
        self.scores, self.rng, self.online = [score for score in scores if score.result.ok], rng, online
        self.size = round(geometric_mean([max(1, score.row.size) for score in scores] or [100]))

    def compress(self) -> Proposal | None:
        """An online policy decides once per observation, so its schedule has no time to cut."""
        edits = [self.shorten, self.stop_when_stalled, self.stop_when_stalled, self.tilt, self.thin, self.turn_knob]
        return None if self.online else self._apply([self._pick(edits)])

    def enhance(self) -> Proposal | None:
        extras = [self.turn_knob, self.turn_knob, self.tilt, self.reweigh, self.enlist]
        chosen = [self._pick([self.turn_knob] if self.online else extras) for _ in range(self.rng.integers(3))]
        return self._apply([self.turn_knob, *chosen])

    def turn_knob(self) -> str | None:
        holders = [("setup", self.schedule, "setup")] + [(phase["op"], phase, "knobs") for phase in self._phases()]
        if not (options := [(*holder, name) for holder in holders for name in self.operators[holder[0]]]):
            return None
        operator, holder, key, name = self._pick(options)
        knob, old = self.operators[operator][name], holder.get(key, {}).get(name)
        old = knob.default if old is None else old
        new = scaled(old, _factor(self.rng)) if isinstance(old, dict) else turned(knob, old, self.rng)
        holder.setdefault(key, {})[name] = new
        return f"set {operator}'s {name} to {shown(new)}" if new != old else None

    def shorten(self) -> str | None:
        """Scales every stopping rule, since only the tightest one binds."""
        factor = tidy(self.rng.uniform(0.3, 0.85))
        stop = self.schedule["stop"]
        names = [name for name in stop if name != "seconds" or self._bound_by_clock()]
        stop |= {name: scaled(stop[name], factor) for name in names}
        return f"scale {', '.join(names)} by {factor}" if names else None

    def stop_when_stalled(self) -> str | None:
        calls = [phase.calls for phase in phase_means(self.scores) if phase.name.startswith("loop")]
        if not calls or "stall_rounds" in self.schedule["stop"]:
            return None
        rounds, power = max(1.0, min(calls) * self.rng.uniform(0.15, 0.7)), float(self._pick([0.5, 1, 1.5]))
        self.schedule["stop"]["stall_rounds"] = rule = {
            "base": 1,
            "scale": tidy(rounds / self.size**power),
            "power": power,
        }
        return f"stop after {shown(rule)} rounds without gain"

    def tilt(self) -> str | None:
        """Moves a budget between small and large instances, around the typical size."""
        stop = self.schedule["stop"]
        if not (names := [name for name in stop if name != "seconds" or self._bound_by_clock()]):
            return None
        old = stop[name := self._pick(names)]
        power = old.get("power", 1) if isinstance(old, dict) else 0
        power = min(2.0, max(0.25, power + self._pick([-0.25, 0.25, 0.5, 1.0])))
        level = amount(old, self.size) * self.rng.uniform(0.5, 1.0)
        stop[name] = {"base": tidy(level / 10), "scale": tidy(0.9 * level / self.size**power), "power": power}
        return f"set {name} to {shown(stop[name])}"

    def thin(self) -> str | None:
        """Runs a loop phase less often, most likely the one that gains least for its time."""
        if len(loop := self.schedule.get("loop", [])) < 2:
            return None
        rates = {p.name.split()[-1]: p.gain / max(p.seconds, 1e-9) for p in phase_means(self.scores) if p.name.strip()}
        phase = min(loop, key=lambda entry: (rates.get(entry["op"], 0.0) + 1e-9) * self.rng.lognormal(0, 2))
        phase["every"] = scaled(phase.get("every", 1), self._pick([2, 3, 5]))
        return f"run {phase['op']} every {shown(phase['every'])} rounds"

    def reweigh(self) -> str | None:
        if len(loop := self.schedule.get("loop", [])) < 2:
            return None
        phase = self._pick(loop)
        key, factor = ("every", 0.5) if amount(phase.get("every", 1), self.size) > 1 else ("repeat", 2)
        phase[key] = scaled(phase.get(key, 1), factor)
        return f"set {phase['op']}'s {key} to {shown(phase[key])}"

    def enlist(self) -> str | None:
        if not (unused := sorted(self.operators.keys() - {"setup"} - {phase["op"] for phase in self._phases()})):
            return None
        phase = {"op": self._pick(unused), "every": self._pick([1, 3, 10, 30])}
        self.schedule.setdefault("loop", []).append(phase)
        return f"add {phase['op']} every {phase['every']} rounds"

    def _apply(self, edits: list[Callable[[], str | None]]) -> Proposal | None:
        if not (said := "; ".join(filter(None, (edit() for edit in edits)))):
            return None
        return Proposal(Solver(self.mechanism, self.schedule), f"{said[0].upper()}{said[1:]}.")

    def _bound_by_clock(self) -> bool:
        cap = self.schedule["stop"]["seconds"]
        reached = [score.seconds >= 0.9 * min(amount(cap, score.row.size), score.row.horizon) for score in self.scores]
        return len(self.schedule["stop"]) == 1 or fmean(reached or [0]) > 0.25

    def _phases(self) -> list[dict[str, Any]]:
        return [*self.schedule.get("start", []), *self.schedule.get("loop", [])]

    def _pick(self, options: Sequence[Any]) -> Any:
        return options[int(self.rng.integers(len(options)))]


def turned(knob: Knob, old: float, rng: np.random.Generator) -> float:
    """Mostly a step on a log scale; from 0, and now and then, a jump."""
    if old == 0 or knob.low < 0 or rng.random() < 0.15:
        step = rng.normal(0, (knob.high - knob.low) / 4)
        return knob.clamp(tidy(old + step if knob.low <= old + step <= knob.high else old - step))
    return knob.clamp(tidy(old * _factor(rng)))


def _factor(rng: np.random.Generator) -> float:
    return math.exp(rng.choice([-1, 1]) * rng.uniform(0.3, 1.4))


def tidy(value: float) -> float:
    rounded = float(f"{value:.3g}")
    return int(rounded) if rounded.is_integer() else rounded


def scaled(value: Any, factor: float) -> Any:
    if isinstance(value, dict):
        return {key: part if key == "power" else tidy(part * factor) for key, part in value.items()}
    return tidy(value * factor)


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value.get('base', 0):g} + {value.get('scale', 0):g} n^{value.get('power', 1):g}"
    return f"{value:g}"
