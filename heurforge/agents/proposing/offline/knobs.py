"""Reads and sets a solver's knobs, and draws solvers that lie far from a given one."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from heurforge.agents.proposing.offline.mechanisms import recombine
from heurforge.agents.proposing.proposer import Proposal
from heurforge.problems.base import Problem
from heurforge.solvers.mechanism import Knob, declarations
from heurforge.solvers.seeds import variants
from heurforge.solvers.solver import Solver

Place = tuple[str, str]
"""An operator and one of its knobs."""


def shipped_variants(problem: Problem, backbone: str | None) -> dict[str, str]:
    return variants(problem.toolkit, backbone) if backbone and problem.toolkit else {}


def scatter(seed: Solver, options: Mapping[str, str], rng: np.random.Generator) -> Proposal:
    """A solver far from the seed: perhaps a variant, and each knob as likely to be drawn anew as to stay."""
    grafted = recombine(seed, options, rng) if rng.integers(len(options) + 1) else None
    base = grafted.solver if grafted else seed
    drawn = {place: rng.uniform(knob.low, knob.high) for place, knob, _ in _knobs(base) if rng.random() < 0.5}
    return with_knobs(base, drawn, f"{grafted.idea if grafted else ''} Draw knobs at random".strip())


def values(solver: Solver) -> dict[Place, float]:
    """The knobs in use, except those that scale with the size."""
    found = {place: given.get(place[1], knob.default) for place, knob, given in _knobs(solver)}
    return {place: value for place, value in found.items() if not isinstance(value, dict)}


def _knobs(solver: Solver) -> Iterator[tuple[Place, Knob, dict[str, Any]]]:
    operators, schedule = declarations(solver.mechanism).operators, solver.schedule
    phases = [
        {"op": "setup", "knobs": schedule.get("setup", {})},
        *schedule.get("start", []),
        *schedule.get("loop", []),
    ]
    for phase in phases:
        for name, knob in operators[phase["op"]].items():
            yield (phase["op"], name), knob, phase.get("knobs", {})


def with_knobs(solver: Solver, wanted: Mapping[Place, float], idea: str) -> Proposal:
    schedule, now, said = copy.deepcopy(solver.schedule), values(solver), []
    for (operator, name), value in wanted.items():
        value = declarations(solver.mechanism).operators[operator][name].clamp(float(f"{value:.3g}"))
        if value != now.get((operator, name)):
            said.append(f"{name} {value:g}")
            if operator == "setup":
                schedule.setdefault("setup", {})[name] = value
            for phase in [*schedule.get("start", []), *schedule.get("loop", [])]:
                if phase["op"] == operator:
                    phase.setdefault("knobs", {})[name] = value
    return Proposal(Solver(solver.mechanism, schedule), f"{idea}: {', '.join(said) or 'none changed'}.")
