"""Public instances with their best-known values."""

from dataclasses import dataclass
from pathlib import Path

from heurforge.errors import InputError
from heurforge.problems.base import Instance, Problem, ReadOptions
from heurforge.problems.known import read_best_known
from heurforge.problems.registry import builtin

LEFT_OUT = {"linhp318"}  # its published value is the length of a path


@dataclass(frozen=True)
class Run:
    gap: float
    """Percent worse than the best-known value."""
    seconds: float

    def __str__(self) -> str:
        return f"{self.gap:.3f}% in {self.seconds:.2f} s"


@dataclass(frozen=True)
class Case:
    problem: Problem
    instance: Instance
    best_known: float

    @property
    def size(self) -> int:
        return self.problem.size(self.instance.data)

    def scored(self, objective: float, seconds: float) -> Run:
        gap = 100.0 * self.problem.sign * (objective / self.best_known - 1.0)
        return Run(gap + 0.0, seconds)  # adding 0.0 turns -0.0 into 0.0

    def show(self, **runs: object) -> None:
        cells = [f"{who} {run!s:<20}" for who, run in runs.items()]
        print(f"{self.instance.name:<18}", *cells, flush=True)


@dataclass(frozen=True)
class Collection:
    """The data folder, and how thinly to sample it."""

    root: Path
    every: int

    def cases(self, name: str, folder: str, pattern: str, sizes: range = range(10**9)) -> list[Case]:
        """Every `every`-th instance of the matching files, by rising size."""
        problem, found = builtin(name), []
        assert problem.read
        known = read_best_known(self.root / folder / "best-known.csv")
        for path in sorted((self.root / folder).glob(pattern)):
            if path.stem in LEFT_OUT:
                continue
            for instance in problem.read(path, ReadOptions()):
                if instance.name not in known:
                    raise InputError(f"{folder}/best-known.csv has no value for {instance.name} in {path.name}.")
                found.append(Case(problem, instance, known[instance.name]))
        found = sorted((case for case in found if case.size in sizes), key=lambda case: case.size)
        if not found:
            raise InputError(f"{self.root / folder} has no fitting {pattern}. Check HEURFORGE_DATA.")
        return found[:: self.every]
