"""A schedule: which operators run, when, for how long and with what knobs. JSON in, plain numbers out."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from heurforge.solvers.mechanism import InvalidSolver, Knob, Mechanism

Schedule = dict[str, Any]
MAX_PHASES = 32
PHASE_AMOUNTS = ("repeat", "seconds", "every", "after_stall", "min_size", "max_size", "until")
STOP_AMOUNTS = ("seconds", "rounds", "stall_rounds", "stall_seconds")


@dataclass(frozen=True)
class Phase:
    op: str
    knobs: dict[str, int | float]
    repeat: float = 1
    seconds: float = math.inf
    every: float = 1
    after_stall: float = 0
    min_size: float = 0
    max_size: float = math.inf
    until: float = math.inf


@dataclass(frozen=True)
class Stop:
    seconds: float
    rounds: float = math.inf
    stall_rounds: float = math.inf
    stall_seconds: float = math.inf


@dataclass(frozen=True)
class Plan:
    """A schedule worked out for one instance size."""

    setup: Phase
    start: list[Phase]
    loop: list[Phase]
    stop: Stop


def amount(value: Any, size: int) -> float:
    """A number, or `{"base": b, "scale": s, "power": p}` for b + s * size ** p."""
    if isinstance(value, dict):
        return float(value.get("base", 0) + value.get("scale", 0) * max(size, 1) ** value.get("power", 1))
    return float(value)


def plan(schedule: Schedule, mechanism: Mechanism, size: int) -> Plan:
    def phase(entry: dict[str, Any]) -> Phase:
        declared = mechanism.operators[entry["op"]]
        knobs = {name: declared[name].clamp(amount(value, size)) for name, value in entry.get("knobs", {}).items()}
        return Phase(entry["op"], knobs, **{key: amount(entry[key], size) for key in PHASE_AMOUNTS if key in entry})

    def phases(key: str) -> list[Phase]:
        return [p for p in map(phase, schedule.get(key, [])) if p.min_size <= size <= p.max_size]

    stop = {key: amount(value, size) for key, value in schedule["stop"].items()}
    stop["seconds"] = max(stop["seconds"], 1e-4)
    setup = phase({"op": "setup", "knobs": schedule.get("setup", {})})
    return Plan(setup, phases("start"), phases("loop"), Stop(**stop))


def validate(schedule: Any, mechanism: Mechanism) -> None:
    """Raises `InvalidSolver` unless the schedule is well formed and names only what the mechanism declares."""
    _keys(schedule, ("setup", "start", "loop", "stop"), "the schedule")
    _knobs(schedule.get("setup", {}), mechanism.operators["setup"], "setup")
    operators = [name for name in mechanism.operators if name != "setup"]
    for key in ("start", "loop"):
        entries = schedule.get(key, [])
        if not isinstance(entries, list) or len(entries) > MAX_PHASES:
            raise InvalidSolver(f"`{key}` must be a list of at most {MAX_PHASES} phases.")
        for index, entry in enumerate(entries):
            where = f"{key}[{index}]"
            _keys(entry, ("op", "knobs", *PHASE_AMOUNTS), where)
            if entry.get("op") not in operators:
                raise InvalidSolver(f"{where}: `op` is {entry.get('op')!r}, but the operators are {operators}.")
            _knobs(entry.get("knobs", {}), mechanism.operators[entry["op"]], f"{where}.knobs")
            for name in entry.keys() & PHASE_AMOUNTS:
                _amount(entry[name], f"{where}.{name}")
    _keys(schedule.get("stop"), STOP_AMOUNTS, "stop")
    if "seconds" not in schedule["stop"]:
        raise InvalidSolver("`stop` needs `seconds`, so that every run ends.")
    for name, value in schedule["stop"].items():
        _amount(value, f"stop.{name}")


def _keys(value: Any, allowed: Collection[str], where: str) -> None:
    if not isinstance(value, dict):
        raise InvalidSolver(f"{where} must be a JSON object.")
    if unknown := [key for key in value if key not in allowed]:
        raise InvalidSolver(f"{where} has the unknown key {unknown[0]!r}; it may have {list(allowed)}.")


def _knobs(values: Any, declared: dict[str, Knob], where: str) -> None:
    _keys(values, declared, where)
    for name, value in values.items():
        _amount(value, f"{where}.{name}", signed=True)
        knob = declared[name]
        if not isinstance(value, dict) and not knob.low <= value <= knob.high:
            raise InvalidSolver(f"{where}.{name} is {value}, outside its bounds [{knob.low}, {knob.high}].")


def _amount(value: Any, where: str, *, signed: bool = False) -> None:
    if isinstance(value, dict):
        _keys(value, ("base", "scale", "power"), where)
        for key, part in value.items():
            if type(part) not in (int, float) or not abs(part) <= (4 if key == "power" else 1e15):
                raise InvalidSolver(f"{where}.{key} must be a finite number, and a power at most 4.")
    elif type(value) not in (int, float) or not (-1e15 if signed else 0) <= value <= 1e15:
        kind = "a number" if signed else "a number from 0 up"
        raise InvalidSolver(f'{where} must be {kind} or {{"base": b, "scale": s, "power": p}}, not {value!r}.')
