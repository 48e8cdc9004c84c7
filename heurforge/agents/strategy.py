"""What a strategy declares. All other code knows a strategy by this alone."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from heurforge.agents.context import Context
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.prompts.render import TEMPLATES
from heurforge.settings import Settings
from heurforge.solvers.solver import Solver
from heurforge.store.candidates import Outcome


class Search(Protocol):
    """A strategy at work on one run."""

    async def run(self) -> None:
        """Evolves until the budget is spent or nothing is left to try. Cancelling it loses nothing."""

    async def consider(self, solver: Solver) -> Outcome:
        """Gives a stored solver, such as one that a user handed in, the place that it earns."""


@dataclass(frozen=True)
class ClosingFigures:
    """What a strategy adds to the test at the end of a run."""

    key: str
    """Where the figures go in the status's `test`."""
    measure: Callable[[Context], Awaitable[Any]]
    """Gives the figures, as JSON values."""
    table: Callable[[Any], list[list[str]]]
    """Turns the figures into the rows that `heurforge status` prints, the headings first."""


@dataclass(frozen=True, kw_only=True)
class Strategy:
    search: Callable[[Context], Search]
    agents: Callable[[Settings], Sequence[str]]
    """The names of its agents. Each has a prompt template of the same name."""
    next_brief: Callable[[Briefing, str, bool], Awaitable[Brief]]
    """What an agent would be asked next, from the store alone. It is also told whether a daemon is running."""
    reads: Callable[[Settings], Collection[str]] = lambda settings: ()
    """Which of the settings marked `BY_STRATEGY` have an effect."""
    own_templates: Mapping[str, str] = field(default_factory=dict)
    """Prompt templates by name. They may extend and include the shared ones."""

    backbone: str | None = None
    """The backbone to start from, for a problem that has one of this name."""
    distributions: Callable[[Settings], Sequence[str]] = lambda settings: ()
    """The names of instance distributions to prefer to the preset's, for a problem that has one of them."""
    feedback: bool = True
    """Whether proposals may draw on earlier candidates and on the parent's results."""
    inherits_specialists: Callable[[Settings], bool] = lambda settings: False
    """Whether a run that starts from the shipped library gives each group the shipped solver that suits it."""

    closing_figures: ClosingFigures | None = None
    population_title: str = "Population"
    runs_per_candidate: Callable[[Settings, int], int] = lambda settings, training: training
    """About how many solver runs a candidate takes, given the number of training instances."""

    @property
    def templates(self) -> dict[str, str]:
        return {**TEMPLATES, **self.own_templates}
