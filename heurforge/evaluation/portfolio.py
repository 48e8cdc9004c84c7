"""Figures for comparing methods: the mean and both tails, intervals over runs, and a paired test over instances."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from heurforge.evaluation.comparison import worst_tenth
from heurforge.evaluation.estimates import Estimate

MEASURES = ("mean", "worst_tenth", "best_tenth")
Runs = Sequence[Sequence[float]]
"""For each run, a gap for each test instance."""


def spread(gaps: Sequence[float]) -> dict[str, float]:
    """Each tenth is by these gaps' own ranking."""
    return {"mean": fmean(gaps), "worst_tenth": worst_tenth(gaps), "best_tenth": -worst_tenth([-gap for gap in gaps])}


def margin(values: Sequence[float]) -> float | None:
    """Half the width of the mean's 95% interval, by Student's t. A single value has none."""
    return Estimate.of(values).reach(0.025) if len(values) > 1 else None


def over_runs(runs: Runs) -> dict[str, dict[str, float | None]]:
    """Each measure's mean over the runs as `value`, and its `margin` as `reach`."""
    figures: dict[str, dict[str, float | None]] = {}
    for measure in MEASURES:
        values = [spread(gaps)[measure] for gaps in runs]
        figures[measure] = {"value": fmean(values), "reach": margin(values)}
    return figures


def wilcoxon(first: Runs, second: Runs) -> float:
    """The two-sided signed-rank p-value, over instances whose gaps are averaged over the runs, as in the paper."""
    from scipy import stats

    differences = (np.mean(first, axis=0) - np.mean(second, axis=0)).round(12)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def compare_methods(methods: Mapping[str, Runs], subject: str) -> dict[str, dict[str, Any]]:
    """Each method's figures, and its p-value against `subject`. All runs must share their test instances."""
    return {
        name: {**over_runs(runs), "p": None if name == subject else wilcoxon(methods[subject], runs)}
        for name, runs in methods.items()
    }
