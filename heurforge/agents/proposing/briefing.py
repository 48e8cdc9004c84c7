"""Writes an agent's prompt from the store alone, so that a user can see it with or without a daemon."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from heurforge.agents.proposing import evidence
from heurforge.agents.registry import strategy_named
from heurforge.evaluation.scores import Score
from heurforge.problems.base import Problem
from heurforge.prompts.kernels import describe
from heurforge.prompts.render import render
from heurforge.settings import Settings
from heurforge.solvers.cache import SHARED, packages
from heurforge.solvers.library import Entry
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.solver import Solver
from heurforge.store.instances import InstanceRow
from heurforge.store.store import Store

if TYPE_CHECKING:
    from heurforge.agents.strategy import Strategy

HISTORY = (12, 3, 0)
"""How many earlier candidates a prompt lists, as it is shortened to fit a model's context."""
EVIDENCE_RUNS = 60


@dataclass(frozen=True)
class Brief:
    agent: str
    """Also the name of its template."""
    half: str
    """What a reply holds: `mechanism`, `schedule`, `both`, or `text` for an answer in prose."""
    parent: Entry | None
    number: int = 0
    """Varies the prompt between agents that work on the same parent."""
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Repair:
    status: str
    error: str
    attempt: str | None = None


@dataclass
class Briefing:
    store: Store
    problem: Problem
    settings: Settings
    rows: dict[int, InstanceRow]

    @property
    def strategy(self) -> "Strategy":
        return strategy_named(self.settings.strategy)

    async def prompt(
        self, brief: Brief, repair: Repair | None = None, cut: int = 0, overrides: Mapping[str, str] | None = None
    ) -> tuple[str, list[int]]:
        """The text, and the ids of the guidance in it. `cut` indexes `HISTORY`; its last step drops the evidence."""
        guidance = await self.store.steering.guidance_for(brief.agent)
        train = [row for row in self.rows.values() if row.split == "train"]
        parent = brief.parent.solver if brief.parent else None
        informed = HISTORY[cut] > 0 and self.strategy.feedback
        low, high = min(row.horizon for row in train), max(row.horizon for row in train)
        variables = {
            "problem": {"name": self.problem.name, "description": self.problem.description}
            | {"online": bool(self.problem.online)},
            "half": brief.half,
            "number": brief.number,
            "sizes": (min(row.size for row in train), max(row.size for row in train)),
            "horizon": f"{low:.3g} s" if low == high else f"{low:.3g} to {high:.3g} s, by size,",
            "reference": "bound or target" if train[0].reference_kind == "bound" else "best known value",
            "kernels": [{"name": name, "text": describe(name)} for name in self.kernels(parent)],
            "parent": parent and {"mechanism": parent.mechanism, "schedule": parent.schedule},
            "evidence": evidence.by_group(await self.scores(parent)) if parent and informed else [],
            "history": await self._history(brief, HISTORY[cut]) if informed else [],
            "guidance": [item["text"] for item in guidance],
            "repair": repair,
        }
        templates = await self.store.steering.templates() | dict(overrides or {})
        text = render(brief.agent, variables | dict(brief.extra), templates, self.strategy.templates)
        return text, [item["id"] for item in guidance]

    def kernels(self, parent: Solver | None) -> list[str]:
        """The packages on offer: those that the parent uses and, unless it is hidden, the problem's toolkit."""
        used = set(declarations(parent.mechanism).kernels) if parent else set()
        toolkit = {self.problem.toolkit} if self.settings.toolkit and self.problem.toolkit else set()
        return sorted((used | toolkit) & set(packages()), key=lambda name: name != SHARED)

    async def scores(self, solver: Solver) -> list[Score]:
        runs = await self.store.runs.recent(solver.id, "train", EVIDENCE_RUNS)
        return [Score(result, self.rows[case.instance], self.problem.sign) for case, result in runs]

    async def _history(self, brief: Brief, count: int) -> list[dict[str, Any]]:
        return [
            {
                "same_parent": brief.parent is not None and candidate.parent == brief.parent.solver.id,
                "idea": candidate.idea,
                "status": candidate.outcome.status,
                "reason": " ".join(candidate.outcome.reason.split())[:240],
            }
            for candidate in reversed(await self.store.candidates.recent(brief.agent, count))
        ]
