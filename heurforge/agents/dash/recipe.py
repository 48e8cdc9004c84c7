"""What can be varied in DASH's loop: which agents a lineage passes, and which solver it starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

from heurforge.agents.dash.layers import Compressor, Layer
from heurforge.evaluation.verdicts import QUALITY
from heurforge.settings import Settings


@dataclass(frozen=True)
class Recipe:
    layers: Sequence[type[Layer]]
    from_seed: bool = False
    """Whether every lineage starts from the seed, rather than from a member of the population."""

    def layers_of(self, settings: Settings) -> list[type[Layer]]:
        """Where only quality counts, a shorter schedule has nothing to win."""
        layers = [kind for kind in self.layers if kind.layer not in settings.without]
        if settings.goal == QUALITY and settings.acceptance != "paper":
            return [kind for kind in layers if kind is not Compressor]
        return layers
