"""DASH: four agents change a solver's code and its schedule, and each group of instances may get a specialist."""

import functools

from heurforge.agents.context import Context
from heurforge.agents.dash import paper, steps
from heurforge.agents.dash.grouped import GroupedDash
from heurforge.agents.dash.layers import LAYERS
from heurforge.agents.dash.recipe import Recipe
from heurforge.agents.dash.strategy import Dash
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.agents.strategy import Strategy
from heurforge.errors import InputError
from heurforge.evaluation.verdicts import QUALITY
from heurforge.settings import Settings


def declare(recipe: Recipe) -> Strategy:
    """The strategy that runs DASH's loop with this recipe."""
    return Strategy(
        search=functools.partial(_search, recipe),
        agents=lambda settings: [kind.name for kind in recipe.layers_of(settings)],
        next_brief=functools.partial(_next_brief, recipe),
        reads=_reads,
        runs_per_candidate=_runs_per_candidate,
        inherits_specialists=lambda settings: "plr" not in settings.without,
    )


def _search(recipe: Recipe, context: Context) -> Dash:
    if not recipe.layers_of(context.settings):
        raise InputError("--without leaves no agent to propose anything.")
    method = paper.Lineages(context, recipe) if context.settings.acceptance == "paper" else steps.Steps(context, recipe)
    if context.settings.grouping == "behaviour" and context.settings.groups > 1:
        return GroupedDash(context, method)
    return Dash(context, method)


async def _next_brief(recipe: Recipe, briefing: Briefing, agent: str, running: bool) -> Brief:
    preview = paper.next_brief if briefing.settings.acceptance == "paper" else steps.next_brief
    return await preview(recipe, briefing, agent, running)


def _runs_per_candidate(settings: Settings, training: int) -> int:
    """A batch of pairs. The default method adds about as much again for tuning and for those that look better."""
    return (2 if settings.acceptance == "paper" else 4) * settings.groups * settings.blocks


def _reads(settings: Settings) -> set[str]:
    names = {"groups", "grouping", "blocks", "acceptance", "without"}
    if settings.acceptance != "paper":
        names.add("goal")
        if settings.goal == QUALITY:
            return names
    return names if "tldr" in settings.without else names | {"metric"}


STRATEGY = declare(Recipe(LAYERS))
