"""DyCA's operators without a model: they move knobs, and exchange functions between mechanisms."""

import ast
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from heurforge.agents.proposing.offline.knobs import values, with_knobs
from heurforge.agents.proposing.offline.mechanisms import recombine
from heurforge.agents.proposing.offline.schedules import Editor
from heurforge.agents.proposing.proposer import Proposal
from heurforge.solvers.solver import Solver

GRAFTING = 0.25
"""The share of refinements that change the mechanism."""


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
    if code and ours.keys() == theirs.keys() and _imports(mechanism) >= _imports(second.mechanism):
        for name in ours:
            if ours[name] != theirs[name] and rng.random() < 0.5:
                mechanism = mechanism.replace(ours[name], theirs[name])
                taken.append(name)
    own, other = values(first), values(second)
    mixed = {at: own[at] + rng.uniform(-0.25, 1.25) * (other[at] - own[at]) for at in own if at in other}
    idea = f"Take {', '.join(taken)} from {second.id}, and blend" if taken else f"Cross with {second.id}: blend"
    return with_knobs(Solver(mechanism, first.schedule), mixed, f"{idea} their knobs")


def extrapolate(parent: Solver, best: Sequence[Solver], rest: Sequence[Solver], rng: np.random.Generator) -> Proposal:
    """Moves each knob the way in which the best solvers differ from the weaker ones."""
    good, poor, step = [values(s) for s in best], [values(s) for s in rest], rng.uniform(0.2, 1.0)
    moved = {
        at: value + step * (fmean(v.get(at, value) for v in good) - fmean(v.get(at, value) for v in poor))
        for at, value in values(parent).items()
        if rng.random() < 0.7
    }
    return with_knobs(parent, moved, "Move from the also-rans towards the best")


def _functions(mechanism: str) -> dict[str, str]:
    lines = mechanism.split("\n")
    functions = {}
    for node in ast.parse(mechanism).body:
        if isinstance(node, ast.FunctionDef):
            start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            functions[node.name] = "\n".join(lines[start - 1 : node.end_lineno])
    return functions


def _imports(mechanism: str) -> set[str]:
    nodes = [node for node in ast.parse(mechanism).body if isinstance(node, ast.Import | ast.ImportFrom)]
    return {alias.asname or alias.name for node in nodes for alias in node.names}
