"""Solves with an exported library, in this process and with no sandbox."""

import json
import time
from pathlib import Path

import numpy as np

from heurforge.errors import HeurforgeError, Infeasible, InputError, ProblemError
from heurforge.problems.base import Data, Instance, Problem
from heurforge.solvers.library import Library, Route, response
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.number_types import Signature, dummies_for, signature
from heurforge.solvers.solution import Solution, check_options, needs_probes, presented
from heurforge.solvers.solver import Solver

LIBRARY = "library.json"


def library_files(library: Library) -> dict[str, str]:
    """The library by file name, with each mechanism in a file of its own."""
    document = json.loads(library.to_json())
    sources = {f"mechanisms/{name}.py": "\n".join(lines) for name, lines in document["mechanisms"].items()}
    document["mechanisms"] = dict(zip(document["mechanisms"], sources, strict=True))
    return sources | {LIBRARY: json.dumps(document, indent=1) + "\n"}


def read_library(folder: Path) -> Library:
    document = json.loads((folder / LIBRARY).read_bytes())
    document["mechanisms"] = {
        name: (folder / file).read_bytes().decode().split("\n") for name, file in document["mechanisms"].items()
    }
    return Library.from_json(json.dumps(document))


class Exported:
    def __init__(self, problem: Problem, folder: Path) -> None:
        self.problem, self.library = problem, read_library(folder)
        self._compiled: dict[tuple[str, Signature], LocalSolver] = {}

    def solve(self, instance: Instance, seed: int, time_limit: float | None, sample: Data | None) -> Solution:
        check_options(seed, time_limit)
        if sample is not None and not self.problem.online:
            raise InputError(f"A sample is for online problems, which {self.problem.name} is not.")
        route, probe_seconds = self._route(instance.data, sample)
        solver = route.entry.solver
        try:
            found, value, seconds = self._ready(solver, instance.data).solve(
                instance.data, seed=seed, time_limit=time_limit
            )
        except Infeasible as error:
            raise HeurforgeError(f"{instance.name}: infeasible in {solver.id}: {error}") from None
        only_initial = not self.problem.online and np.array_equal(found, self.problem.initial(instance.data))
        return presented(self.problem, instance, route, found, value, seconds + probe_seconds, only_initial)

    def _route(self, data: Data, sample: Data | None) -> tuple[Route, float]:
        """Also returns the seconds spent on probes. An online instance is never probed with its own future."""
        library, probed = self.library, sample if self.problem.online else data
        if not needs_probes(library) or probed is None:
            return library.route_instance(self.problem, data, sample), 0.0
        anchors = [self._ready(entry.solver, probed) for entry in library.anchors]
        began = time.perf_counter()
        costs = [self._cost(anchor, probed) for anchor in anchors]
        seconds = time.perf_counter() - began
        return library.route(response([entry.solver.id for entry in library.anchors], costs)), seconds

    def _cost(self, anchor: LocalSolver, data: Data) -> float | None:
        try:
            return self.problem.sign * anchor.solve(data)[1]
        except ProblemError:
            raise
        except Exception:  # to fail on an instance is part of an anchor's response to it
            return None

    def _ready(self, solver: Solver, data: Data) -> LocalSolver:
        """The solver, compiled for the number types of `data`."""
        problem, key = self.problem, (solver.id, signature(data))
        if key not in self._compiled:
            dummies = problem.dummies() if problem.dummies else [data]
            if "numba" in solver.mechanism:
                dummies = dummies_for(problem, dummies, [data])
            self._compiled[key] = LocalSolver(problem, solver, dummies)
        return self._compiled[key]
