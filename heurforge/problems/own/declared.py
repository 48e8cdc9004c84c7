"""The names that a problem file may define, and a check of those that it does."""

import difflib
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heurforge.errors import ProblemError

FUNCTIONS = {
    "domain": ("instance",),
    "check": ("instance", "solution"),
    "initial": ("instance",),
    "generate": ("rng",),
    "read": ("path",),
    "size": ("instance",),
    "profile": ("instance",),
    "bound": ("instance",),
    "present": ("instance", "solution"),
    "observe": ("instance",),
    "upfront": ("instance",),
}
REQUIRED = {
    "domain": "returns the form of a solution, such as Permutation(n)",
    "check": "returns a solution's objective, or raises Infeasible",
    "initial": "returns any valid solution",
}


def _seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value <= 86400


def _counts(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 3 and all(type(n) is int and 0 < n <= 10**5 for n in value)


def _schedule(value: Any) -> bool:
    try:
        return isinstance(value, dict) and bool(json.dumps(value))
    except (TypeError, ValueError):
        return False


CONSTANTS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "DESCRIPTION": (lambda value: isinstance(value, str) and value.strip() != "", "text that explains the problem"),
    "MAXIMISE": (lambda value: isinstance(value, bool), "True or False"),
    "TIME_LIMIT": (_seconds, "a number of seconds, above 0 and at most 86400"),
    "PATIENCE": (_seconds, "a number of seconds, above 0 and at most 86400"),
    "INSTANCES": (_counts, "three counts from 1 to 100000: for training, validation and testing"),
    "SEED": (lambda value: isinstance(value, str) and value.endswith(".py"), "the name of a .py file beside it"),
    "SCHEDULE": (_schedule, "a dict of JSON values"),
}


@dataclass(frozen=True, kw_only=True)
class Declared:
    functions: frozenset[str]
    description: str
    maximise: bool = False
    time_limit: float = 1.0
    patience: float = 10.0
    """How long one call of one of the file's functions may take, in seconds."""
    instances: tuple[int, int, int] = (60, 32, 24)
    seed: str | None = None
    schedule: dict[str, Any] | None = None


def declared(names: dict[str, Any], file: str) -> Declared:
    given = {name: names[name] for name in (*FUNCTIONS, *CONSTANTS) if names.get(name) is not None}
    for name in names.keys() - CONSTANTS.keys():
        if name.lower() in ("maximize", "maximise", "minimize", "minimise"):
            raise ProblemError(f"{file}: {name} has no effect. Write MAXIMISE = True or MAXIMISE = False.")
    for name, purpose in ({"DESCRIPTION": "tells the model what to solve"} | REQUIRED).items():
        if name not in given:
            near = difflib.get_close_matches(name, names.keys() - given.keys(), 1)
            hint = f"Is `{near[0]}` meant to be that?" if near else "`heurforge init` writes an example."
            raise ProblemError(f"{file} does not define `{name}`, which {purpose}. {hint}")
    if not given.keys() & {"generate", "read"}:
        raise ProblemError(f"{file} has no source of instances. Define `generate(rng)`, `read(path)` or both.")
    if ("observe" in given) != ("upfront" in given):
        raise ProblemError(f"{file}: an online problem defines both `observe(instance)` and `upfront(instance)`.")
    for name, value in given.items():
        if name in CONSTANTS and not CONSTANTS[name][0](value):
            raise ProblemError(f"{file}: {name} must be {CONSTANTS[name][1]}, not {value!r:.60}.")
        if name in FUNCTIONS:
            try:
                inspect.signature(value).bind(*FUNCTIONS[name])
            except (TypeError, ValueError):
                form = f"{name}({', '.join(FUNCTIONS[name])})"
                raise ProblemError(f"{file}: `{name}` must be a function that can be called as {form}.") from None
    constants = {name.lower(): value for name, value in given.items() if name in CONSTANTS}
    return Declared(functions=frozenset(given.keys() & FUNCTIONS.keys()), **constants)
