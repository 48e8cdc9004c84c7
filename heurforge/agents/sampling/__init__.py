"""A baseline: independent tries at a better mechanism, each from the seed, with nothing learned in between."""

from dataclasses import replace

from heurforge.agents.dash import declare
from heurforge.agents.dash.layers import Discoverer
from heurforge.agents.dash.recipe import Recipe

STRATEGY = replace(
    declare(Recipe([Discoverer], from_seed=True)), feedback=False, inherits_specialists=lambda settings: False
)
