"""What the rest of the system knows about a problem. Built-in problems and users' files both become a `Problem`."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from heurforge.problems.files.source import Source

Array = NDArray[Any]
Data = dict[str, Any]
"""What a solver sees of an instance: numeric arrays, ints and floats by name."""
Arrays = Mapping[str, Any]
"""An instance as a Python caller gives it, not yet checked."""
Rows = Iterable[Sequence[Any]]
"""A table, with its header first."""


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
    encoding: str | None = None
    """The files' text encoding, if it is not UTF-8 (`--encoding`)."""


Writer = Callable[[Instance, Any, float], str]
"""A file's text, from an instance, a solution as `Problem.present` gives it, and the objective."""


@dataclass(frozen=True)
class Detection:
    """How to tell a problem's files by their content."""

    recognises: Callable[["Source"], bool]
    """Raises `InputError` for a file in the problem's format that no problem can take."""
    advice: str = ""
    """Added to the error for a file that no problem recognises."""


@dataclass(frozen=True)
class ArrayForm:
    """How a Python caller gives an instance without a file."""

    keys: tuple[tuple[str, ...], ...]
    """Each set of names that makes an instance."""
    build: Callable[[Arrays], Data]


@dataclass(frozen=True)
class Picture:
    draw: Writer
    """Returns SVG."""
    lacks: Callable[[Instance], str | None] = lambda instance: None
    """What an instance would need in order to be drawn, such as "coordinates". None if it can be drawn."""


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
    """The first solver that comes with a problem, not yet checked."""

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
    reads_json: bool = False
    """Whether an instance's file may be JSON, which `retrieve` would otherwise take for a profile."""
    detection: Detection | None = None
    """Without it, a user has to name the problem."""
    arrays: ArrayForm | None = None
    """Without it, a caller's arrays become the instance's data as they are."""
    labels: Callable[[Instance, Any], list[Any] | None] = lambda instance, shown: None
    """A presented solution with the file's names in place of positions. None if the file has no names."""
    table: Callable[[Instance, Any], Rows] | None = None
    """A presented solution as the rows of a .csv file. Without it, each entry gets a row."""
    picture: Picture | None = None
    writers: Mapping[str, Writer] = field(default_factory=dict)
    """The problem's own solution formats, by suffix. Every problem also has .csv and .json."""
    read_solution: Callable[[Path, Instance], tuple[Array, float | None]] | None = None
    """A published solution, not yet checked, and the objective that its file states, if it states one."""
    requirements: tuple[str, ...] = ()
    """The packages that an export needs besides numpy and numba."""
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
    file: Path | None = None
    """Where `source` was read from. None for a run's copy."""
    seed: Seed | None = None
    time_limit: float | None = None
    """The horizon that a user's file declares. A built-in problem's are in its distributions."""

    @property
    def sign(self) -> int:
        """An objective times this is a cost: smaller is better."""
        return -1 if self.maximise else 1
