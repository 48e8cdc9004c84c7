"""DyCA: pools of solvers for clusters of instances, which are found from how solvers behave on them."""

from pathlib import Path

from heurforge.agents.dyca.briefs import next_brief
from heurforge.agents.dyca.closing_test import examine_portfolio, portfolio_table
from heurforge.agents.dyca.strategy import Dyca
from heurforge.agents.strategy import ClosingFigures, Strategy
from heurforge.prompts.render import read_templates
from heurforge.solvers.seeds import CONSTRUCTIVE

AGENTS = ("initialiser", "complementer", "refiner", "crosser", "summariser")
STRATEGY = Strategy(
    search=Dyca,
    agents=lambda settings: AGENTS,
    next_brief=lambda briefing, agent, running: next_brief(briefing, agent),
    reads=lambda settings: ("pools", "groups", "grouping") if settings.pools == "features" else ("pools",),
    own_templates=read_templates(Path(__file__).with_name("templates")),
    backbone=CONSTRUCTIVE,
    distributions=lambda settings: (f"dyca-{settings.preset}", "dyca"),
    closing_figures=ClosingFigures("portfolio", examine_portfolio, portfolio_table),
    population_title="Complementary pool",
)
