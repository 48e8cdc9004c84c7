"""Makes a `Problem` of a definition, with defaults for what the file leaves out."""

from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from heurforge.problems.base import Array, Data, Distribution, Instance, Online, Problem, ReadOptions
from heurforge.problems.generation import dummy_rng, seconds
from heurforge.problems.own.declared import Declared
from heurforge.problems.own.definition import Definition


class Functions(Protocol):
    """A `Definition`, in this process or in another."""

    declared: Declared

    def call(self, name: str, *arguments: Any) -> Any: ...

    def check(self, data: Data, solution: Array) -> float: ...

    def initial(self, data: Data) -> Array: ...

    def present(self, data: Data, solution: Array) -> Any: ...

    def read(self, path: Path, encoding: str | None) -> Data: ...

    def observe(self, data: Data) -> Array | Generator[Any, Any, None]: ...


def assemble(name: str, source: str, functions: Functions) -> Problem:
    declared = functions.declared
    own = {name: partial(functions.call, name) for name in declared.functions}

    def draw(rng: np.random.Generator, index: int) -> Instance:
        return Instance(f"{name}-{index}", own["generate"](rng))

    def read(path: Path, options: ReadOptions) -> list[Instance]:
        return [Instance(path.stem, functions.read(path, options.encoding))]

    def size(data: Data) -> int:
        """A policy is told the size, so that of an online instance comes from what is known up front."""
        return _longest(own["upfront"](data) if "upfront" in own else data)

    generated = Distribution(draw, *declared.instances, seconds(declared.time_limit))
    return Problem(
        name=name,
        description=declared.description.strip(),
        check=functions.check,
        initial=functions.initial,
        size=own.get("size", size),
        present=lambda instance, solution: functions.present(instance.data, solution),
        maximise=declared.maximise,
        read=read if "read" in own else None,
        reads_json=True,
        profile=own.get("profile"),
        bound=own.get("bound"),
        distributions={"quick": generated} if "generate" in own else {},
        dummies=(lambda: [own["generate"](dummy_rng())]) if "generate" in own else None,
        online=Online(own["upfront"], functions.observe) if "observe" in own else None,
        source=source,
        time_limit=declared.time_limit,
    )


def in_process(name: str, file: Path) -> Problem:
    """Runs the file in this process, as an export does."""
    source = file.read_text("utf-8")
    return assemble(name, source, Definition(source, file.name))


def _longest(data: Data) -> int:
    return max((len(value) for value in data.values() if isinstance(value, np.ndarray)), default=1)
