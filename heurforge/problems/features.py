"""Statistics for profiles (DASH, Appendix D). All are finite on any instance, and logarithms keep them small."""

import math

import numpy as np

from heurforge.problems.base import Array


def variation(values: Array) -> float:
    """log(1 + the coefficient of variation) of non-negative values."""
    mean = values.mean() if values.size else 0.0
    return math.log1p(values.std() / mean) if mean > 0 else 0.0


def log_ratio(large: float, small: float, limit: float) -> float:
    """log(large / small), at most log(limit), and 0 for 0 / 0."""
    return math.log(large / max(small, large / limit)) if large > 0 else 0.0


def deciles(values: Array) -> tuple[float, float]:
    """The first and the ninth decile."""
    ordered = np.sort(values)
    tenth = len(ordered) // 10
    return float(ordered[tenth]), float(ordered[-1 - tenth])
