"""DASH: lineages pass four agents on one batch, and an archivist keeps the library."""

import functools

from heurforge.agents.context import Context
from heurforge.agents.dash.grouped import GroupedDash
from heurforge.agents.dash.layers import LAYERS
from heurforge.agents.dash.preview import next_brief
from heurforge.agents.dash.recipe import Recipe
from heurforge.agents.dash.strategy import Dash
from heurforge.agents.strategy import Strategy
from heurforge.settings import Settings


def declare(recipe: Recipe) -> Strategy:
    """The strategy that runs DASH's loop with this recipe."""
    return Strategy(
        search=functools.partial(_search, recipe),
        agents=lambda settings: [kind.name for kind in recipe.layers_of(settings)],
        next_brief=functools.partial(next_brief, recipe),
        reads=_reads,
        inherits_specialists=lambda settings: "plr" not in settings.without,
        ranking_split=lambda settings: "train" if settings.acceptance == "paper" else "validation",
    )


def _search(recipe: Recipe, context: Context) -> Dash:
    if context.settings.grouping == "behaviour" and context.settings.groups > 1:
        return GroupedDash(context, recipe)
    return Dash(context, recipe)


def _reads(settings: Settings) -> set[str]:
    names = {"groups", "grouping", "blocks", "acceptance", "without"}
    return names if "tldr" in settings.without else names | {"metric"}


STRATEGY = declare(Recipe(LAYERS))
