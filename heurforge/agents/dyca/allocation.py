"""Shares the steps among the clusters, by how far each is from its target and how long it has stalled."""

from collections.abc import Mapping

DECAY, FLOOR = 0.95, 0.05
SHARED_POOL_SHARE, SHARED_POOL_SHARE_IF_STABLE = 0.4, 0.2
"""The shared pool's part of all steps. It is smaller if the last calibration left the clusters as they were."""


def shares(gaps: Mapping[int, float], stalled: Mapping[int, int]) -> dict[int, float]:
    """In proportion to W(k) = Δ(k) · max(0.05, 0.95^η(k)), or equal if all are zero.

    `gaps` holds Δ, the best mean gap on each cluster, and `stalled` η, the steps without gain. A cluster that is
    missing from `stalled` has had no step yet, and gets the largest weight.
    """
    weights = {k: max(0.0, gap) * max(FLOOR, DECAY ** stalled.get(k, 0)) for k, gap in gaps.items()}
    weights |= {k: max(weights.values()) for k in gaps if k not in stalled}
    total = sum(weights.values())
    return {k: weight / total if total else 1 / len(weights) for k, weight in weights.items()}
