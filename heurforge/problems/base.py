"""What the rest of the system knows about a problem. Built-in problems and users' files both become a `Problem`."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Data = dict[str, Any]
"""What a solver sees of an instance: numeric arrays, ints and floats by name."""


@dataclass(frozen=True, eq=False)
class Instance:
    name: str
    data: Data
    notes: dict[str, Any] = field(default_factory=dict)
    """JSON values that no solver sees, such as point labels or the generator's `family`."""


@dataclass(frozen=True)
class ReadOptions:
    exact_distances: bool = False
    """Use unrounded Euclidean distances, whatever the file declares (`--exact-distances`)."""
    capacity: float | None = None
    """The vehicle capacity, for a CSV file with a demand column (`--capacity`)."""


@dataclass(frozen=True)
class Distribution:
    """A source of generated instances. `draw(rng, index)` cycles through its families as the index grows."""

    draw: Callable[[np.random.Generator, int], Instance]
    train: int
    validation: int
    test: int
    horizon: Callable[[int], float]
    """The time limit T, in seconds, for an instance of a given size."""


@dataclass(frozen=True)
class Online:
    """How an online problem reveals itself. Its solution is the array of decisions, one row per observation."""

    upfront: Callable[[Data], Data]
    """All that a policy knows before the first observation."""
    observe: Callable[[Data], Array | Generator[Any, Any, None]]
    """The observations in order, or, if they depend on decisions, a generator that is sent each decision."""
    upfront_features: tuple[str, ...] = ()
    """The profile features that depend on `upfront` alone. The others need a past sample."""
    shuffled: Callable[[Data, np.random.Generator], Data] | None = None
    """The same items in a random order, for benchmarks whose files list them sorted."""


@dataclass(frozen=True)
class Seed:
    """A user's first solver, not yet checked."""

    file: str
    mechanism: str
    schedule: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    name: str
    description: str
    """Prompt text: the task, every key of the instance's data, and the form of a solution."""
    check: Callable[[Data, Array], float]
    """The objective of any numeric array that is a valid solution. Raises `Infeasible` for all others."""
    initial: Callable[[Data], Array]
    """A valid, deterministic solution that costs next to nothing. Every trajectory starts from it."""
    size: Callable[[Data], int]
    """The number that schedules scale their budgets by."""
    present: Callable[[Instance, Array], Any]
    """A valid solution as the JSON value that users see."""
    maximise: bool = False
    read: Callable[[Path, ReadOptions], list[Instance]] | None = None
    profile: Callable[[Data], dict[str, float]] | None = None
    """Finite features for grouping. It leaves out those that an instance cannot have."""
    bound: Callable[[Data], float] | None = None
    """A bound or target that serves as the reference in place of the best value seen."""
    distributions: Mapping[str, Distribution] = field(default_factory=dict)
    dummies: Callable[[], list[Data]] | None = None
    """Small instances, in no data set, on which mechanisms compile."""
    online: Online | None = None
    fixed_types: bool = False
    """Whether `dummies` show all the number types that instances have. If not, a run sets instances aside."""
    toolkit: str | None = None
    """The name under which kernels, backbones and a library ship for this problem, if any do."""
    backbone: str | None = None
    """The default seed solver."""
    source: str | None = None
    """The text of a user's problem file."""
    seed: Seed | None = None
    time_limit: float | None = None
    """The horizon that a user's file declares. A built-in problem's are in its distributions."""

    @property
    def sign(self) -> int:
        """An objective times this is a cost: smaller is better."""
        return -1 if self.maximise else 1
