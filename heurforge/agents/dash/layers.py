"""The four agents. Each changes one half of a solver, through a model or, offline, by a rule of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from heurforge.agents.context import Context
from heurforge.agents.proposing.offline.knobs import shipped_variants
from heurforge.agents.proposing.offline.mechanisms import prune, recombine
from heurforge.agents.proposing.offline.schedules import Editor
from heurforge.agents.proposing.proposer import Proposal
from heurforge.evaluation.scores import Score
from heurforge.solvers.solver import Solver


@dataclass
class Layer:
    context: Context
    name: ClassVar[str]
    layer: ClassVar[str]
    """The paper's name for it."""
    half: ClassVar[str]
    usual_gain: ClassVar[float]
    """What one of a model's replies is expected to gain, as a share of the gap, before the run has shown otherwise."""
    angles: ClassVar[int] = 1
    """How many different tasks its template sets. A lineage's number picks one."""

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        raise NotImplementedError


class Discoverer(Layer):
    """Looks for a better mechanism."""

    name, layer, half, usual_gain, angles = "discoverer", "mdl", "mechanism", 0.12, 7

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return recombine(parent, shipped_variants(self.context.problem, self.context.settings.backbone), rng)


class Consolidator(Layer):
    """Shrinks a mechanism without changing what it does."""

    name, layer, half, usual_gain = "consolidator", "mcl", "mechanism", 0.004

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return prune(parent)


class Compressor(Layer):
    """Shortens a schedule without losing solution quality."""

    name, layer, half, usual_gain = "compressor", "ssl-1", "schedule", 0.012

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return Editor(parent, scores, rng, online=bool(self.context.problem.online)).compress()


class Enhancer(Layer):
    """Gets better solutions from a schedule in the same time."""

    name, layer, half, usual_gain = "enhancer", "ssl-2", "schedule", 0.008

    def offline(self, parent: Solver, scores: Sequence[Score], rng: np.random.Generator) -> Proposal | None:
        return Editor(parent, scores, rng, online=bool(self.context.problem.online)).enhance()


LAYERS = (Discoverer, Consolidator, Compressor, Enhancer)
