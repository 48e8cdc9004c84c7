"""Sums up a solver's runs by group: what a prompt shows of its trajectory and its phases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from heurforge.evaluation.scores import Score
from heurforge.evaluation.trajectory import gap_at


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
    last: float
    latest: float
    phases: list[PhaseEvidence]
    failures: list[str]


def by_group(scores: Sequence[Score]) -> list[GroupEvidence]:
    groups = sorted({score.row.grp for score in scores})
    return [_summary(group, [score for score in scores if score.row.grp == group]) for group in groups]


def phase_means(scores: Sequence[Score]) -> list[PhaseEvidence]:
    def mean(name: str, key: str) -> float:
        return fmean(score.result.phases.get(name, {}).get(key, 0.0) for score in scores)

    names = dict.fromkeys(name for score in scores for name in score.result.phases)
    return [PhaseEvidence(name, mean(name, "calls"), mean(name, "seconds"), mean(name, "gain")) for name in names]


def _summary(group: int, scores: list[Score]) -> GroupEvidence:
    sizes = [score.row.size for score in scores]
    families = [name for name, _ in Counter(score.row.family for score in scores).most_common(3) if name]
    settled = [score.curve[-1][0] / max(score.seconds, 1e-9) for score in scores]
    return GroupEvidence(
        title=f"Group {group} ({', '.join([f'sizes {min(sizes)} to {max(sizes)}', *families])})",
        runs=len(scores),
        gap=fmean(score.gap for score in scores),
        worst=max(score.gap for score in scores),
        seconds=fmean(score.seconds for score in scores),
        curve=[fmean(gap_at(score.curve, share * score.seconds) for score in scores) for share in (0.01, 0.1, 0.5)],
        last=fmean(settled),
        latest=max(settled),
        phases=phase_means([score for score in scores if score.result.phases])[:12],
        failures=[f"{s.result.status}: {s.result.error[:200]}" for s in scores if not s.result.ok],
    )
