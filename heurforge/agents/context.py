"""What a strategy works with."""

from dataclasses import dataclass

from heurforge.agents.proposing.briefing import Briefing
from heurforge.agents.proposing.budget import Budget
from heurforge.agents.proposing.model_client import ModelClient
from heurforge.agents.proposing.proposer import Proposer
from heurforge.evaluation.evaluator import Evaluator
from heurforge.problems.base import Problem
from heurforge.settings import OFFLINE, Settings
from heurforge.store.store import Store


@dataclass(frozen=True)
class Context:
    settings: Settings
    problem: Problem
    store: Store
    evaluator: Evaluator
    budget: Budget
    briefing: Briefing
    model_client: ModelClient
    proposer: Proposer

    def in_flight(self) -> int:
        """How many lineages to work on at once: enough to hide a model's latency, few enough for generations."""
        workers = max(1, len(self.evaluator.executor.workers()))
        offline = 4 * workers if self.settings.scheduler else workers + 1  # a cluster ties most jobs to one worker
        wanted = offline if self.settings.models == {OFFLINE} else 8 * workers
        return self.settings.lineages or min(wanted, max(2, (self.settings.evaluations or 10**9) // 12))
