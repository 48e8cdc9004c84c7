"""The numbers in a schedule that a tuner may set: knobs, and the length of a run."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from heurforge.agents.proposing.offline.schedules import scaled, shown, tidy
from heurforge.solvers.mechanism import Knob, declarations
from heurforge.solvers.solver import Solver

REACH = 3.0
"""A knob moves by up to this factor, or by a quarter of its range where it has no scale of its own."""
LENGTH = "length"


@dataclass(frozen=True)
class Dial:
    """A knob in one place of a schedule. A position from -1 to 1 gives its value, and 0 leaves it as it is."""

    section: str
    index: int
    operator: str
    name: str
    knob: Knob

    @property
    def label(self) -> str:
        return f"{self.section}[{self.index}].{self.name}"

    def turn(self, schedule: dict[str, Any], position: float) -> str | None:
        """Says what it has set, if the value has changed."""
        if self.section == "setup":
            values = schedule.setdefault("setup", {})
        else:
            values = schedule[self.section][self.index].setdefault("knobs", {})
        old = values.get(self.name, self.knob.default)
        if isinstance(old, dict):
            new = scaled(old, REACH**position)
        elif old <= 0 or self.knob.low < 0:
            new = self.knob.clamp(tidy(old + position * max(self.knob.high - self.knob.low, 0) / 4))
        else:
            new = self.knob.clamp(tidy(old * REACH**position))
        if new == old:
            return None
        values[self.name] = new
        return f"{self.name} {shown(old)} to {shown(new)}"


def dials_of(solver: Solver, known: Collection[tuple[str, str]] = ()) -> list[Dial]:
    """Those in use, but for the `known` ones, which are given by operator and name."""
    operators = declarations(solver.mechanism).operators
    places = [("setup", 0, "setup")]
    for section in ("start", "loop"):
        places += [(section, index, phase["op"]) for index, phase in enumerate(solver.schedule.get(section, []))]
    return [
        Dial(section, index, operator, name, knob)
        for section, index, operator in places
        for name, knob in operators[operator].items()
        if (operator, name) not in known and knob.low < knob.high
    ]


def turned(solver: Solver, dials: list[Dial], positions: Mapping[str, float]) -> tuple[Solver, str]:
    """The solver at these positions, and what has changed. `LENGTH` scales every stopping rule."""
    schedule = copy.deepcopy(solver.schedule)
    said = [dial.turn(schedule, positions[dial.label]) for dial in dials]
    if (factor := tidy(REACH ** positions.get(LENGTH, 0.0))) != 1:
        schedule["stop"] = {name: scaled(rule, factor) for name, rule in schedule["stop"].items()}
        said.append(f"stopping rules times {factor:g}")
    return Solver(solver.mechanism, schedule), ", ".join(filter(None, said))
