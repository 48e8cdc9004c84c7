"""Compares two solvers on paired runs: mean differences with intervals over the instances, and a verdict."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from heurforge.evaluation.estimates import PairedRuns, over_instances
from heurforge.evaluation.scores import Pair, Score, means
from heurforge.evaluation.trajectory import EARLIEST, gap_at
from heurforge.evaluation.verdicts import BOTH, Rule

CURVE_POINTS = 41
ALPHA = 0.025
"""Each side of a 95% interval."""


def compare(pairs: Sequence[Pair], goal: str = BOTH) -> dict[str, Any]:
    """B against A, over all pairs and by group."""
    groups = sorted({a.row.grp for a, _ in pairs})
    by_group = {str(group): _summary([pair for pair in pairs if pair[0].row.grp == group], goal) for group in groups}
    return _summary(pairs, goal) | {
        "references": sorted({a.row.reference_kind for a, _ in pairs}),
        "groups": by_group,
        "objectives": [[a.row.id, a.objective, b.objective] for a, b in pairs],
    }


def convergence(pairs: Sequence[Pair]) -> dict[str, list[float]]:
    """Each side's mean gap at times that are evenly spaced on a log scale, up to the end of the longest run."""
    end = max(10 * EARLIEST, *(score.seconds for pair in pairs for score in pair))
    times = np.geomspace(EARLIEST, end, CURVE_POINTS).tolist()
    curves = {name: [pair[side].curve for pair in pairs] for side, name in enumerate("ab")}
    return {"seconds": times} | {name: [fmean(gap_at(c, t) for c in curves[name]) for t in times] for name in curves}


def verdict(pairs: Sequence[Pair], goal: str = BOTH) -> str:
    """`better` is a smaller gap, or one no larger in less time. A solver that fails more often is never better."""
    failures = [sum(not pair[side].result.ok for pair in pairs) for side in (0, 1)]
    forwards, backwards = PairedRuns.of(pairs), PairedRuns.of([(b, a) for a, b in pairs])
    if Rule(goal).better(forwards, ALPHA) and failures[1] <= failures[0]:
        return "better"
    return "worse" if Rule(goal).better(backwards, ALPHA) and failures[0] <= failures[1] else "inconclusive"


def _summary(pairs: Sequence[Pair], goal: str) -> dict[str, Any]:
    instances, runs = [a.row.id for a, _ in pairs], PairedRuns.of(pairs)
    return {
        "verdict": verdict(pairs, goal),
        "runs": len(pairs),
        "instances": runs.gain.count,
        "instances_needed": runs.instances_needed(),
        "a": _side([a for a, _ in pairs]),
        "b": _side([b for _, b in pairs]),
        "difference": {
            name: over_instances(instances, [getattr(b, name) - getattr(a, name) for a, b in pairs]).interval()
            for name in ("gap", "residual", "seconds")
        },
    }


def _side(scores: list[Score]) -> dict[str, float]:
    return means(scores) | {
        "worst_tenth": worst_tenth([s.gap for s in scores]),
        "failed": sum(not s.result.ok for s in scores),
    }


def worst_tenth(gaps: Sequence[float]) -> float:
    return fmean(sorted(gaps)[-math.ceil(len(gaps) / 10) :])
