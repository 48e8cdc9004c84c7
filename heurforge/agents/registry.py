"""The strategies by name. Each is a package whose `STRATEGY` declares it, and is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from heurforge.errors import InputError

if TYPE_CHECKING:
    from heurforge.agents.strategy import Strategy

STRATEGIES = {
    "dash": "heurforge.agents.dash",
    "dyca": "heurforge.agents.dyca",
    "sampling": "heurforge.agents.sampling",
}


def strategy_named(name: str) -> "Strategy":
    if name not in STRATEGIES:
        raise InputError(f"--strategy must be one of {', '.join(STRATEGIES)}, not {name!r}.")
    strategy: Strategy = import_module(STRATEGIES[name]).STRATEGY
    return strategy
