"""DyCA's operators without a model: they move knobs, and exchange functions between mechanisms."""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from heurforge.agents.proposing.offline.mechanisms import recombine
from heurforge.agents.proposing.offline.schedules import Editor
from heurforge.agents.proposing.proposer import Proposal
from heurforge.problems.base import Problem
from heurforge.solvers.mechanism import Knob, declarations
from heurforge.solvers.seeds import variants
from heurforge.solvers.solver import Solver

Place = tuple[str, str]
"""An operator and one of its knobs."""
GRAFTING = 0.25
"""The share of refinements that change the mechanism."""


def shipped_variants(problem: Problem, backbone: str | None) -> dict[str, str]:
    return variants(problem.name, backbone) if backbone and not problem.source else {}


def scatter(seed: Solver, options: Mapping[str, str], rng: np.random.Generator) -> Proposal:
    """A solver far from the seed: perhaps a variant, and each knob as likely to be drawn anew as to stay."""
    grafted = recombine(seed, options, rng) if rng.integers(len(options) + 1) else None
    base = grafted.solver if grafted else seed
    drawn = {place: rng.uniform(knob.low, knob.high) for place, knob, _ in _knobs(base) if rng.random() < 0.5}
    return _turned(base, drawn, f"{grafted.idea if grafted else ''} Draw knobs at random".strip())


def refine(parent: Solver, options: Mapping[str, str], rng: np.random.Generator, *, online: bool) -> Proposal | None:
    if options and rng.random() < GRAFTING:
        return recombine(parent, options, rng)
    one_pass = online or not parent.schedule.get("loop")  # then only knobs matter
    editor = Editor(parent, [], rng, online=one_pass)
    return editor.enhance() if one_pass or values(parent) else editor.compress()


def cross(first: Solver, second: Solver, rng: np.random.Generator, *, code: bool = True) -> Proposal:
    """The first parent with knobs on the line through both parents' and, if `code`, some of the second's functions."""
    ours, theirs = _functions(first.mechanism), _functions(second.mechanism)
    mechanism, taken = first.mechanism, []
    for name in ours if code and ours.keys() == theirs.keys() else ():
        if ours[name] != theirs[name] and _imports(mechanism) >= _imports(second.mechanism) and rng.random() < 0.5:
            mechanism = mechanism.replace(ours[name], theirs[name])
            taken.append(name)
    own, other = values(first), values(second)
    mixed = {at: own[at] + rng.uniform(-0.25, 1.25) * (other[at] - own[at]) for at in own if at in other}
    idea = f"Take {', '.join(taken)} from {second.id}, and blend" if taken else f"Cross with {second.id}: blend"
    return _turned(Solver(mechanism, first.schedule), mixed, f"{idea} their knobs")


def extrapolate(parent: Solver, best: Sequence[Solver], rest: Sequence[Solver], rng: np.random.Generator) -> Proposal:
    """Moves each knob the way in which the best solvers differ from the also-rans."""
    good, poor, step = [values(s) for s in best], [values(s) for s in rest], rng.uniform(0.2, 1.0)
    moved = {
        at: value + step * (fmean(v.get(at, value) for v in good) - fmean(v.get(at, value) for v in poor))
        for at, value in values(parent).items()
        if rng.random() < 0.7
    }
    return _turned(parent, moved, "Move from the also-rans towards the best")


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


def _turned(solver: Solver, wanted: Mapping[Place, float], idea: str) -> Proposal:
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


def _functions(mechanism: str) -> dict[str, str]:
    lines = mechanism.split("\n")
    return {
        node.name: "\n".join(lines[min([node.lineno, *(d.lineno for d in node.decorator_list)]) - 1 : node.end_lineno])
        for node in ast.parse(mechanism).body
        if isinstance(node, ast.FunctionDef)
    }


def _imports(mechanism: str) -> set[str]:
    nodes = [node for node in ast.parse(mechanism).body if isinstance(node, ast.Import | ast.ImportFrom)]
    return {alias.asname or alias.name for node in nodes for alias in node.names}
