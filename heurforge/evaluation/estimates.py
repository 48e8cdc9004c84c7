"""What paired runs say about two solvers. The instance is the unit: its seeds are averaged before any test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from heurforge.evaluation.scores import Pair
from heurforge.evaluation.trajectory import EARLIEST, GAP_FLOOR
from heurforge.problems.base import Array

DETECTABLE = 2.5
"""A difference of this many standard errors is found four times in five by a one-sided test at 5%."""
SMALLEST_OF_INTEREST = 0.05
"""As a share of the gap."""


@dataclass(frozen=True)
class Estimate:
    """A mean of `count` independent values, with its standard error. One value has an infinite error."""

    mean: float
    error: float
    count: int

    @classmethod
    def of(cls, values: Sequence[float] | Array) -> "Estimate":
        if len(values) < 2:
            return cls(float(sum(values)), math.inf, len(values))
        return cls(float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(len(values)), len(values))

    def reach(self, alpha: float) -> float:
        """How far a one-sided t bound at level `alpha` lies from the mean."""
        return float(stdtrit(self.count - 1, 1 - alpha)) * self.error if self.count > 1 else math.inf

    def low(self, alpha: float) -> float:
        return self.mean - self.reach(alpha)

    def high(self, alpha: float) -> float:
        return self.mean + self.reach(alpha)

    def interval(self) -> dict[str, float | None]:
        """The mean with its 95% interval, as JSON."""
        if self.count < 2:
            return {"mean": self.mean, "low": None, "high": None}
        return {"mean": self.mean, "low": self.low(0.025), "high": self.high(0.025)}


def over_instances(instances: Sequence[int] | Array, values: Sequence[float] | Array) -> Estimate:
    _, index, counts = np.unique(instances, return_inverse=True, return_counts=True)
    return Estimate.of(np.bincount(index, values) / counts)


class Difference(NamedTuple):
    """One pair of runs. The holder is the solver to beat, and the challenger the other."""

    instance: int
    gain: float
    """How much better the challenger's objective is, as a share of the reference: a difference of gaps."""
    gap: float
    """The holder's gap. Only tolerances use it, so a weak reference cannot hide a gain or make one up."""
    holder_seconds: float
    challenger_seconds: float

    @classmethod
    def of(cls, pair: Pair) -> "Difference":
        holder, challenger = pair
        return cls(holder.row.id, holder.gap - challenger.gap, holder.gap, holder.seconds, challenger.seconds)


class PairedRuns:
    """Estimates of how much better and faster a challenger is. Above zero is in its favour."""

    def __init__(self, differences: Sequence[Difference]) -> None:
        self.count = len(differences)
        columns = np.array(differences, float).reshape(-1, len(Difference._fields)).T
        instances, self._gains, self._gaps = columns[:3]
        _, self._index, self._counts = np.unique(instances, return_inverse=True, return_counts=True)
        self._before, self._after = columns[3:] + EARLIEST

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "PairedRuns":
        return cls([Difference.of(pair) for pair in pairs])

    @cached_property
    def gap(self) -> float:
        """The holder's mean gap, or the gap floor."""
        return max(float(np.abs(self._gaps).mean()) if self.count else 0.0, GAP_FLOOR)

    @cached_property
    def gain(self) -> Estimate:
        return Estimate.of(self._by_instance(self._gains))

    @cached_property
    def damped_gain(self) -> Estimate:
        """Tests use c * asinh(gain / c), with c twice the usual size of a gain, so that no instance decides alone."""
        gains = self._by_instance(self._gains)
        usual = float(np.median(np.abs(gains[gains != 0]))) if gains.any() else 0.0
        scale = 2 * max(usual, SMALLEST_OF_INTEREST * self.gap)
        return Estimate.of(scale * np.arcsinh(gains / scale))

    @cached_property
    def speedup(self) -> Estimate:
        """Of the logarithm of the holder's time over the challenger's."""
        return Estimate.of(self._by_instance(np.log(self._before / self._after)))

    @cached_property
    def time_ratio(self) -> float:
        """The challenger's total time over the holder's."""
        return float(self._after.sum() / self._before.sum()) if self.count else 1.0

    def needs_new_instances(self, available: int) -> bool:
        """Whether all instances have run twice, and differ so much that more seeds would hardly narrow the interval."""
        index, counts = self._index, self._counts
        if len(counts) < available or counts.min() < 2:
            return False
        residuals = self._gains - self._by_instance(self._gains)[index]
        seed_variance = float(residuals @ residuals) / (self.count - len(counts))
        from_seeds = seed_variance * float((1 / counts).mean()) / len(counts)
        return from_seeds <= 0.25 * self.gain.error**2

    def instances_needed(self) -> int | None:
        """About how many instances would show a gain of the size seen here. One instance cannot even tell that."""
        if self.gain.count < 2:
            return None
        deviation = self.gain.error * math.sqrt(self.gain.count)
        size = max(abs(self.gain.mean), SMALLEST_OF_INTEREST * self.gap)
        return math.ceil((DETECTABLE * deviation / size) ** 2) + 3  # a t test needs a few more than a normal one

    def _by_instance(self, values: Array) -> Array:
        return np.bincount(self._index, values) / self._counts
