"""What the contest remembers besides the runs themselves. It is stored whole, with the change that it records."""

import time
from enum import StrEnum

from pydantic import BaseModel, Field

KEY = "standings"


class Stage(StrEnum):
    SCREENING = "screening"
    """On its first batch."""
    UNDECIDED = "undecided"
    """It gets more runs when there is room."""
    CONFIRMING = "confirming"
    """It looked better, and must show that again on fresh runs."""
    RESTING = "resting"
    """More runs are unlikely to show that it is better, but it can still be a parent."""


class Challenger(BaseModel):
    solver: str
    candidate: int | None = None
    """None for a solver from the tuner."""
    shorter: bool = False
    """Whether it is a refactor, whose shorter code counts as a saving."""
    handed_in: bool = False
    """Whether a user chose it, and with it the time that it takes."""
    stage: Stage = Stage.SCREENING
    selected_on: int = 0
    """How many of its pairs came before its confirmation began."""
    looks: int = 0
    """How often its confirmation has been tested."""
    merit: float = 0.0
    inherited: float = 0.0
    """Its parent's merit, for which its agent gets no credit."""
    figures: str = ""
    """How it compares with the best solver, in words."""


class Tuning(BaseModel):
    mechanism: str
    report: str


class Standings(BaseModel):
    since: float = Field(default_factory=time.time)
    """Runs from before this time were not checked for load, and are no evidence."""
    replicas: list[str] = []
    """Earlier best solvers that the present one replays exactly, so that their runs count as its own."""
    challengers: list[Challenger] = []
    nominations: list[tuple[int, str]] = []
    """Groups, each with a solver that may deserve to be its specialist."""
    tunings: list[Tuning] = []
    closed_after: int = 0
    """How many candidates the run had when it last closed. Resuming with no more does not close it again."""
    strengthened: list[int] = []
    """The instances whose reference has had a long run."""

    def near_misses(self) -> list[Challenger]:
        """The challengers that have had their first batch, the most promising first."""
        screened = [challenger for challenger in self.challengers if challenger.figures]
        return sorted(screened, key=lambda challenger: -challenger.merit)
