"""What a daemon stores about itself, for `status` to read."""

from typing import Any, Literal

from pydantic import BaseModel


class Ending(BaseModel):
    """How the last daemon ended. The defaults hold for one that died without a word."""

    state: Literal["finished", "stopped", "failed", "interrupted"] = "interrupted"
    reason: str = ""


class Activity(BaseModel):
    candidate: int
    agent: str
    doing: str


class Live(BaseModel):
    """Written every second."""

    seconds: float = 0.0
    """The running time, over all starts."""
    agents: list[Activity] = []
    workers: list[dict[str, Any]] = []
    """As the executor describes them."""
    busy: bool = False
    """Whether other work is taking the solvers' cores."""
    disturbed: int = 0
    """How many solver runs have been made again for that reason, since the daemon started."""
