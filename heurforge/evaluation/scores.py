"""Scores, derived from raw results and today's references each time that they are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from heurforge.evaluation import trajectory
from heurforge.evaluation.trajectory import Curve
from heurforge.solvers.result import Result
from heurforge.store.instances import InstanceRow


@dataclass(frozen=True)
class Score:
    """A failed run scores as the initial solution held for the whole horizon, so failing never pays."""

    result: Result
    row: InstanceRow
    sign: int

    @property
    def curve(self) -> Curve:
        points = [(0.0, self.row.initial), *(point for point in self.result.trajectory if point[0] > 0)]
        return [(t, trajectory.gap(value, self.row.reference, self.sign, self.row.initial)) for t, value in points]

    @property
    def objective(self) -> float:
        return self.result.objective if self.result.ok else self.row.initial

    @property
    def gap(self) -> float:
        return trajectory.gap(self.objective, self.row.reference, self.sign, self.row.initial)

    @property
    def residual(self) -> float:
        return trajectory.residual(self.gap)

    @property
    def seconds(self) -> float:
        return self.result.seconds if self.result.ok else self.row.horizon

    @property
    def tldr(self) -> float:
        return trajectory.tldr(self.curve, self.row.horizon)

    def efficiency(self, metric: str) -> float:
        """The paper's k, or one of its stand-ins. Larger is better."""
        if metric == "time":
            return -self.seconds
        measure, sign = {
            "tldr": (trajectory.tldr, 1),
            "log-time-tldr": (trajectory.log_time_tldr, 1),
            "time-to-10": (trajectory.time_to_tenth, -1),
            "auc": (trajectory.linear_auc, -1),
        }[metric]
        return sign * measure(self.curve, self.row.horizon)


Pair = tuple[Score, Score]
"""The parent's score and the candidate's, on one instance and one machine."""


def means(scores: Sequence[Score]) -> dict[str, float]:
    return {name: fmean(getattr(s, name) for s in scores) for name in ("gap", "residual", "seconds", "tldr")}
