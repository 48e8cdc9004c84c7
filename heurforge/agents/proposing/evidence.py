"""Sums up a solver's runs for a prompt: its gaps and their noise, where its time goes, and where it is weakest."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, variance

from heurforge.evaluation.scores import Score
from heurforge.evaluation.trajectory import gap_at

COUNTED = "count "
"""How the name of a phase starts if it is really a total from `state.count`."""
SHARES_OF_TIME = (0.01, 0.1, 0.5)
WEAKEST = 3


@dataclass(frozen=True)
class PhaseEvidence:
    name: str
    calls: float
    seconds: float
    gain: float


@dataclass(frozen=True)
class GroupEvidence:
    title: str
    runs: int
    gap: float
    worst: float
    seconds: float
    curve: list[float]
    """The mean gap at each of `SHARES_OF_TIME`."""
    progress: list[tuple[float, float]]
    """The median gap by share of time, but only from when every run had found a solution of its own."""
    last: float
    latest: float
    phases: list[PhaseEvidence]
    rates: dict[str, float]
    """What the mechanism has counted, per second."""
    failures: list[str]


@dataclass(frozen=True)
class WeakInstance:
    size: int
    features: dict[str, float]
    gap: float
    runs: int


def by_group(scores: Sequence[Score]) -> list[GroupEvidence]:
    groups = sorted({score.row.grp for score in scores})
    return [_summary(group, [score for score in scores if score.row.grp == group]) for group in groups]


def noise(scores: Sequence[Score]) -> float | None:
    """The standard deviation of the gap between seeds on one instance. None if no instance has run twice."""
    repeated = [[score.gap for score in runs] for runs in _by_instance(scores) if len(runs) > 1]
    if not repeated:
        return None
    return math.sqrt(fmean([variance(gaps) for gaps in repeated], [len(gaps) - 1 for gaps in repeated]))


def weakest(scores: Sequence[Score]) -> list[WeakInstance]:
    """None is called weak for a gap of 0, or among so few that all would be."""
    instances = [
        WeakInstance(runs[0].row.size, runs[0].row.profile, fmean(score.gap for score in runs), len(runs))
        for runs in _by_instance(scores)
    ]
    instances.sort(key=lambda instance: -instance.gap)
    return [instance for instance in instances[: min(WEAKEST, len(instances) // 2)] if instance.gap > 0]


def phase_means(scores: Sequence[Score]) -> list[PhaseEvidence]:
    def mean(name: str, key: str) -> float:
        return fmean(score.result.phases.get(name, {}).get(key, 0.0) for score in scores)

    names = dict.fromkeys(name for score in scores for name in score.result.phases)
    return [PhaseEvidence(name, mean(name, "calls"), mean(name, "seconds"), mean(name, "gain")) for name in names]


def _by_instance(scores: Sequence[Score]) -> list[list[Score]]:
    runs: dict[int, list[Score]] = {}
    for score in scores:
        if score.result.ok:
            runs.setdefault(score.row.id, []).append(score)
    return list(runs.values())


def _summary(group: int, scores: list[Score]) -> GroupEvidence:
    low, high = min(score.row.size for score in scores), max(score.row.size for score in scores)
    families = [name for name, _ in Counter(score.row.family for score in scores).most_common(3) if name]
    settled = [score.curve[-1][0] / max(score.seconds, 1e-9) for score in scores]
    gaps_by_share = {share: [gap_at(s.curve, share * s.seconds) for s in scores] for share in SHARES_OF_TIME}
    first_found = max(s.curve[1][0] / max(s.seconds, 1e-9) if len(s.curve) > 1 else math.inf for s in scores)
    profiled = phase_means([score for score in scores if score.result.phases])
    phases = [phase for phase in profiled if not phase.name.startswith(COUNTED)]
    working = max(sum(phase.seconds for phase in phases), 1e-9)
    sizes = f"size {low}" if low == high else f"sizes {low} to {high}"
    return GroupEvidence(
        title=f"Group {group} ({', '.join([sizes, *families])})",
        runs=len(scores),
        gap=fmean(score.gap for score in scores),
        worst=max(score.gap for score in scores),
        seconds=fmean(score.seconds for score in scores),
        curve=[fmean(gaps) for gaps in gaps_by_share.values()],
        progress=[(share, median(gaps)) for share, gaps in gaps_by_share.items() if share >= first_found],
        last=fmean(settled),
        latest=max(settled),
        phases=phases[:12],
        rates={p.name.removeprefix(COUNTED): p.calls / working for p in profiled if p.name.startswith(COUNTED)},
        failures=[f"{s.result.status}: {s.result.error[:200]}" for s in scores if not s.result.ok],
    )
