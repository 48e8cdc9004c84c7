"""Shares candidates among several models by gain per cost.

Over the latest `WINDOW` candidates, a model's worth is its gain per candidate divided by its cost per candidate. The
gain counts one more candidate with the mean gain of all, so a model that has had few tries is taken to be ordinary.
`EXPLORATION` of the candidates are shared equally, and the rest in proportion to the square of the worth.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from heurforge.store.candidates import ACCEPTED
from heurforge.store.prompts import Contribution
from heurforge.store.store import Store

WINDOW = 100
EXPLORATION = 0.1
ACCEPTED_GAIN = 0.001
"""For an accepted candidate whose gain was not measured."""
LEAST_COST = 0.1
"""As a share of the dearest model's. Even a free reply uses up an evaluation, and time."""


def gain_of(contribution: Contribution) -> float:
    if (gain := contribution.summary.get("gain")) is not None:
        return float(gain)
    return ACCEPTED_GAIN if contribution.status == ACCEPTED else 0.0


def shares(models: Sequence[str], contributions: Sequence[Contribution]) -> dict[str, float]:
    """Cost is money if every candidate has a price, and else tokens."""
    contributions = [entry for entry in contributions if entry.model in models]
    if not contributions:
        return dict.fromkeys(models, 1 / len(models))
    in_money = all(entry.cost is not None for entry in contributions)
    gains, costs = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for entry in contributions:
        gains[entry.model].append(gain_of(entry))
        costs[entry.model].append((entry.cost or 0.0) if in_money else entry.tokens)
    mean_costs = {model: fmean(values) for model, values in costs.items()}
    dearest = max(mean_costs.values()) or 1.0
    mean_gain = fmean(map(gain_of, contributions))

    weights = {}
    for model in models:
        tries = len(gains[model])
        relative_gain = (sum(gains[model]) / mean_gain + 1) / (tries + 1) if mean_gain else 1.0
        relative_cost = max(mean_costs.get(model, 0.0) / dearest, LEAST_COST)
        weights[model] = (relative_gain / relative_cost) ** 2
    total = sum(weights.values())
    return {model: EXPLORATION / len(models) + (1 - EXPLORATION) * weights[model] / total for model in models}


class Sharing:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._owed: defaultdict[str, float] = defaultdict(float)

    async def choose(self, models: Sequence[str]) -> str:
        """Each choice credits every model with its share, and the one that is owed most gets the candidate."""
        if len(models) == 1:
            return models[0]
        for model, share in shares(models, await self._store.prompts.contributions(WINDOW)).items():
            self._owed[model] += share
        chosen = max(models, key=self._owed.__getitem__)
        self._owed[chosen] -= 1
        return chosen
