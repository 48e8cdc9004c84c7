"""All that a mechanism imports from the driver: the `operator` decorator and the `State` it works on."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def operator(**bounds: tuple[float, float]) -> Callable[[Function], Function]:
    """Declares an operator, with (low, high) for each knob. The host reads this from the source, unexecuted."""
    return lambda function: function


class Counters:
    """A solver's own counts of its work, such as moves tried. Further names, and the ends of long ones, are dropped."""

    MAX_NAMES = 16
    MAX_LENGTH = 40

    def __init__(self) -> None:
        self.totals: dict[str, float] = {}

    def add(self, name: str, amount: float = 1) -> None:
        name = str(name)[: self.MAX_LENGTH]
        if name in self.totals or len(self.totals) < self.MAX_NAMES:
            self.totals[name] = self.totals.get(name, 0.0) + float(amount)


class State:
    """One run on one instance. Operators keep their own data on it, under any other attribute name."""

    def __init__(
        self,
        instance: dict[str, Any],
        initial: Array,
        *,
        size: int,
        seed: int,
        budget: float,
        maximise: bool,
        report: Callable[[Array], None],
        started: float,
        counters: Counters | None = None,
    ) -> None:
        self.instance = instance
        self.initial = initial
        self.size = size
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.budget = budget
        self.best = initial.copy()
        self.best_value = -math.inf if maximise else math.inf
        self.count = (counters or Counters()).add
        """`count(name, amount=1)` adds to a total that prompts show. A mechanism may use the name for its own data."""
        self._maximise = maximise
        self._report = report
        self._started = started
        self._finished = False

    def offer(self, solution: Array, value: float) -> bool:
        """Hands a copy of `solution` to the referee if `value` beats every earlier offer."""
        if not (value > self.best_value if self._maximise else value < self.best_value):
            return False
        self.best, self.best_value = np.array(solution), float(value)
        self._report(self.best)
        return True

    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def time_left(self) -> float:
        return self.budget - self.elapsed()

    def progress(self) -> float:
        """The share of the time budget used so far, from 0 to 1."""
        return min(1.0, self.elapsed() / self.budget)

    def finish(self) -> None:
        """Ends the run after this call, even under a time limit: for a solution that is proven optimal."""
        self._finished = True

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...
