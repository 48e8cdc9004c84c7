"""How often a candidate whose true worth is known is called better, or ends as the result.

Each trial is a whole run of `evolve` with one scripted reply. Only the sandbox is replaced: its runs are drawn from a
model of a real job shop run, with a mean gap of 1.1% and a standard deviation of 0.45 points between paired runs. A
ninth of that variance belongs to the instance, and does not average out over seeds.

It uses nothing that version 0.1.0 lacks, so `--beside DIR` can run it on a checkout of that version too.
"""

import argparse
import asyncio
import contextlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from heurforge.cli.common import table
from heurforge.daemon.evolve import evolve
from heurforge.problems.base import Distribution, Instance, Problem, Seed
from heurforge.sandbox.base import Job, WorkerState
from heurforge.solvers.result import Result, Status
from tests.support.endpoint import ScriptedEndpoint

GAP, DEVIATION, OF_INSTANCE = 0.011, 0.0045, 1 / 9
OPTIMUM, TIME_NOISE = 1000.0, 0.03
LAYERS = ("mdl", "mcl", "ssl-1", "ssl-2")


def mechanism(gap: float = 1.0, behaviour: int = 0, padding: str = "UNUSED = 0\n") -> str:
    """Two mechanisms with the same `behaviour` replay each other, and find instances equally hard."""
    head = f"from heurforge.solvers.contract import operator\nGAP = {gap}\nBEHAVIOUR = {behaviour}\n{padding}"
    return f"{head}@operator()\ndef setup(state):\n    pass\n"


def code(source: str) -> str:
    return f"Idea: a mechanism.\n```python\n{source}```"


def schedule(seconds: float, rounds: int = 100) -> dict[str, Any]:
    """The gap is inversely proportional to `rounds`, and a run takes `seconds`."""
    return {"stop": {"seconds": seconds, "rounds": rounds}}


def plan(seconds: float, rounds: int) -> str:
    return f"Idea: a schedule.\n```json\n{json.dumps(schedule(seconds, rounds))}\n```"


@dataclass(frozen=True)
class Row:
    layer: str
    reply: str
    target: str
    instances: tuple[int, int] = (24, 12)
    """To train on, and to validate on."""


ROWS = {
    "the same solver, 3 instances": Row("mdl", code(mechanism(1.0, 1)), "at most 5%", (2, 1)),
    "the same solver, 12 instances": Row("mdl", code(mechanism(1.0, 1)), "at most 5%", (8, 4)),
    "the same solver, 24 instances": Row("mdl", code(mechanism(1.0, 1)), "at most 5%", (16, 8)),
    "15% less gap": Row("mdl", code(mechanism(0.85, 1)), "at least 90%"),
    "8% less gap": Row("mdl", code(mechanism(0.92, 1)), "at least 60%"),
    "a refactor with 20% more gap": Row("mcl", code(mechanism(1.2, 1, "")), "at most 5%"),
    "a faster schedule with 20% more gap": Row("ssl-1", plan(0.6, 83), "at most 5%"),
    "a true refactor": Row("mcl", code(mechanism(1.0, 0, "")), "at least 95%"),
    "idle time cut": Row("ssl-1", plan(0.6, 100), "at least 95%"),
}


class Simulated:
    """An executor. Every run has noise of its own, as under a wall clock, even where two solvers do the same."""

    def __init__(self, seed: int) -> None:
        self._seed, self._rng, self._state = seed, np.random.default_rng(seed), WorkerState("simulated", "simulated")

    async def run(self, jobs: Sequence[Job], machine: str | None = None, *, same_core: bool = False) -> list[Result]:
        return [self._result(job) for job in jobs]

    def workers(self) -> list[WorkerState]:
        return [self._state]

    def _result(self, job: Job) -> Result:
        gap, behaviour = map(float, re.findall(r"(?:GAP|BEHAVIOUR) = (.*)", job.solver.mechanism))
        stop = job.solver.schedule["stop"]
        key = [self._seed, job.instance.data["key"], int(behaviour), int(stop["rounds"])]
        own = np.random.default_rng(key).normal(0, math.sqrt(OF_INSTANCE / 2))
        luck = self._rng.normal(0, math.sqrt((1 - OF_INSTANCE) / 2))
        objective = OPTIMUM * (1 + GAP * gap * 100 / stop["rounds"] + DEVIATION * (own + luck))
        seconds = stop["seconds"] * self._rng.lognormal(0, TIME_NOISE)
        trajectory = [(0.0, 2 * OPTIMUM), (0.3, objective)]
        replay = {"offers": str([*key, job.seed])} if "offers" in {field.name for field in fields(Result)} else {}
        return Result(Status.OK, seconds, trajectory, machine="simulated", solution=np.zeros(1), **replay)


def problem(training: int, validation: int) -> Problem:
    def draw(rng: np.random.Generator, index: int) -> Instance:
        return Instance(f"instance-{index}", {"key": int(rng.integers(2**31)), "kind": index % 4})

    return Problem(
        name="simulated",
        description="A stand-in.",
        check=lambda data, solution: 2 * OPTIMUM,
        initial=lambda data: np.zeros(1),
        size=lambda data: 1,
        present=lambda instance, solution: [],
        profile=lambda data: {"kind": data["kind"] if training >= 16 else 0},
        bound=lambda data: OPTIMUM,
        distributions={"quick": Distribution(draw, training, validation, 1, lambda size: 1.0)},
        source="# simulated",
        seed=Seed("seed.py", mechanism(), schedule(0.9)),
    )


async def trial(row: Row, seed: int, url: str) -> bool:
    @contextlib.asynccontextmanager
    async def open_executor(*arguments: Any, **options: Any) -> AsyncIterator[Simulated]:
        yield Simulated(seed)

    without = [layer for layer in LAYERS if layer != row.layer]
    given = {"model": "scripted", "base_url": url, "evaluations": 1, "seed": seed, "without": without, "lineages": 1}
    if row.instances[0] < 16:  # as for a user's own few instances
        given |= {"groups": 1, "blocks": 24}
    if "tuner" in sys.modules["heurforge.settings"].ABLATIONS:  # its proposal would be a second candidate
        without.append("tuner")
    with tempfile.TemporaryDirectory() as folder, mock.patch("heurforge.daemon.wiring.open_executor", open_executor):
        state = await evolve(problem(*row.instances), Path(folder), given, lambda event: None)
    assert state["evaluations"] == 1 and not state["failed"], state
    return bool(state["accepted"] or state["best"] != state["seed"])


async def measure(trials: int, seed: int) -> dict[str, int]:
    counts = {}
    for number, (name, row) in enumerate(ROWS.items()):
        with ScriptedEndpoint(lambda request, reply=row.reply: reply) as server:
            seeds = [(seed * len(ROWS) + number) * trials + index for index in range(trials)]
            counts[name] = sum([await trial(row, each, server.url) for each in seeds])
        print(f"{name}: {counts[name]}", file=sys.stderr)
    return counts


def main(trials: int, seed: int, beside: Path | None, as_json: bool) -> None:
    columns = {"this version": asyncio.run(measure(trials, seed))}
    if as_json:
        print(json.dumps(columns["this version"]))
        return
    if beside:
        command = [sys.executable, "-P", __file__, "--trials", str(trials), "--seed", str(seed), "--json"]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(beside)}, stdout=subprocess.PIPE, check=True)
        columns["beside"] = json.loads(done.stdout)
    lines = [
        [name, *(f"{counts[name]} of {trials}" for counts in columns.values()), row.target]
        for name, row in ROWS.items()
    ]
    print(table([["candidate", *columns, "target"], *lines]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--beside", type=Path, metavar="DIR", help="a checkout of another version")
    parser.add_argument("--json", dest="as_json", action="store_true")
    main(**vars(parser.parse_args()))
