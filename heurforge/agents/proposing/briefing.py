"""Writes an agent's prompt from the store alone, so that a user can see it with or without a daemon."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from heurforge.agents.proposing import evidence
from heurforge.agents.proposing.history import history
from heurforge.agents.proposing.shapes import describe_keys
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
EVIDENCE_RUNS = 96
DESCRIBED = 24
"""About how many instances the shapes and ranges in a prompt are taken from."""
NO_RIVALS = {"standing": "", "near_misses": [], "tuned": [], "stalled": False}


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
    may_reschedule: bool = False
    """Whether a reply with a mechanism may bring a schedule too."""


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
    _described: list[str] | None = None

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
        scores = await self.scores(parent) if parent and informed else []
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
            "evidence": evidence.by_group(scores),
            "noise": evidence.noise(scores),
            "weakest": evidence.weakest(scores),
            "keys": await self._keys(train),
            "goal": "paper" if self.settings.acceptance == "paper" else self.settings.goal,
            "may_reschedule": brief.may_reschedule,
            "history": await history(self.store, brief.agent, parent.id if parent else None, HISTORY[cut])
            if informed
            else [],
            "guidance": [item["text"] for item in guidance],
            "repair": repair,
        }
        templates = await self.store.steering.templates() | dict(overrides or {})
        extra = NO_RIVALS | dict(brief.extra) | ({"near_misses": []} if cut else {})
        text = render(brief.agent, variables | extra, templates, self.strategy.templates)
        return text, [item["id"] for item in guidance]

    def kernels(self, parent: Solver | None) -> list[str]:
        """The packages on offer: those that the parent uses and, unless it is hidden, the problem's toolkit."""
        used = set(declarations(parent.mechanism).kernels) if parent else set()
        toolkit = {self.problem.toolkit} if self.settings.toolkit and self.problem.toolkit else set()
        return sorted((used | toolkit) & set(packages()), key=lambda name: name != SHARED)

    async def scores(self, solver: Solver) -> list[Score]:
        runs = await self.store.runs.recent(solver.id, "train", EVIDENCE_RUNS)
        return [Score(result, self.rows[case.instance], self.problem.sign) for case, result in runs]

    async def _keys(self, train: list[InstanceRow]) -> list[str]:
        """From a sample that spans all sizes. A policy is told only of what it knows up front."""
        if self._described is None:
            by_size = sorted(train, key=lambda row: row.size)
            sample = [*by_size[:: math.ceil(len(by_size) / DESCRIBED)], by_size[-1]]
            instances = [(await self.store.instances.load(row.id)).data for row in sample]
            online = self.problem.online
            self._described = describe_keys([online.upfront(data) for data in instances] if online else instances)
        return self._described
