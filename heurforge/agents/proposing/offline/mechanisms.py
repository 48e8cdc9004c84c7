"""Changes to a mechanism that need no model: grafting a shipped variant, and removing dead code."""

import ast
import functools
from collections.abc import Mapping

import numpy as np

from heurforge.agents.proposing.proposer import Proposal
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.solver import Solver

Definition = ast.FunctionDef | ast.ClassDef


def recombine(parent: Solver, variants: Mapping[str, str], rng: np.random.Generator) -> Proposal | None:
    if not variants:
        return None
    name = list(variants)[rng.integers(len(variants))]
    borrowed = [node for node in ast.parse(variants[name]).body if "solvers.backbones" in getattr(node, "module", "")]
    if not {n for node in borrowed for n in _names(node)} <= set(map(_name, ast.parse(parent.mechanism).body)):
        return None  # it calls a function that an earlier step has removed
    idea = f"Graft the variant {name}. {ast.get_docstring(ast.parse(variants[name])) or ''}".strip()
    return Proposal(Solver(graft(parent.mechanism, variants[name]), parent.schedule), idea)


def graft(mechanism: str, variant: str) -> str:
    """The variant's definitions replace those of the same names. New ones go before the first that is replaced."""
    lines, theirs = mechanism.split("\n"), variant.split("\n")
    body = ast.parse(mechanism).body
    ours = {_name(node): node for node in body}
    imports, added, replaced = [], [], {}
    for node in ast.parse(variant).body:
        text = theirs[_span(node)]
        if isinstance(node, ast.Import | ast.ImportFrom):
            if "heurforge.solvers.backbones" not in text[0] and not _names(node) <= {
                n for b in body for n in _names(b)
            }:
                imports += text
        elif _name(node) and _name(node) in ours:
            replaced[ours[_name(node)]] = text
        elif _name(node):
            added += [*text, "", ""]
    order = sorted(replaced, key=lambda node: -node.lineno)
    for node in order:
        lines[_span(node)] = (added if node is order[-1] else []) + replaced[node]
    if not order:
        lines += ["", *added]
    end = max((n.end_lineno or 0 for n in body if isinstance(n, ast.Import | ast.ImportFrom)), default=0)
    return "\n".join(lines[:end] + imports + lines[end:])


def prune(parent: Solver) -> Proposal | None:
    mechanism, removed = _pruned(parent.mechanism)
    return Proposal(Solver(mechanism, parent.schedule), f"Remove the unused {removed}.") if removed else None


@functools.lru_cache(maxsize=32)
def _pruned(mechanism: str) -> tuple[str, str]:
    """The source without the functions and classes that no operator can reach, and their names."""
    body = ast.parse(mechanism).body
    operators = declarations(mechanism).operators
    dead = [node for node in body if isinstance(node, Definition) and node.name not in operators]
    frontier = [node for node in body if node not in dead]
    while frontier:
        used = {name.id for node in frontier for name in ast.walk(node) if isinstance(name, ast.Name)}
        frontier = [node for node in dead if node.name in used]
        dead = [node for node in dead if node.name not in used]
    lines = mechanism.split("\n")
    for node in reversed(dead):
        span = _span(node)
        del lines[span]
        while span.start < len(lines) - 1 and not lines[span.start]:
            del lines[span.start]
    return "\n".join(lines), ", ".join(node.name for node in dead)


def _name(node: ast.stmt) -> str:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0])
    return node.name if isinstance(node, Definition) else ""


def _names(node: ast.stmt) -> set[str]:
    return {a.asname or a.name for a in node.names} if isinstance(node, ast.Import | ast.ImportFrom) else set()


def _span(node: ast.stmt) -> slice:
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
    return slice(first - 1, node.end_lineno)
