"""The DASH paper's rule, which accepts or rejects a candidate on one batch of runs paired with its parent's."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from heurforge.evaluation.scores import Pair

MARGIN = TOLERANCE = 0.05
LAYERS = ("mdl", "mcl", "ssl-1", "ssl-2")


@dataclass(frozen=True)
class Verdict:
    accepted: bool
    reason: str


@dataclass(frozen=True)
class PaperRule:
    """Equations 19 to 22 on batch means. With no `metric`, the conditions on k are left out."""

    layer: str
    metric: str | None = "tldr"

    def judge(self, pairs: Sequence[Pair]) -> Verdict:
        change = fmean(child.residual - parent.residual for parent, child in pairs)
        time, new_time = (fmean(pair[side].seconds for pair in pairs) for side in (0, 1))
        k, new_k = (fmean(pair[side].efficiency(self.metric or "tldr") for pair in pairs) for side in (0, 1))
        smaller, same = change <= -MARGIN, abs(change) <= TOLERANCE
        quicker = self.metric is not None and new_k - k >= MARGIN * abs(k) and new_k > k
        as_quick = self.metric is None or abs(new_k - k) <= TOLERANCE * abs(k)
        accepted = {
            "mdl": smaller or (same and quicker),
            "mcl": same and as_quick,
            "ssl-1": new_time <= (1 - MARGIN) * time and same,
            "ssl-2": smaller and as_quick,
        }[self.layer]
        equation = f"equation {19 + LAYERS.index(self.layer)} {'holds' if accepted else 'does not hold'}"
        return Verdict(accepted, f"{equation}: log gap {change:+.3f}, k {k:.3g} to {new_k:.3g}")
