"""Holds a user's settings against the strategy: unknown names are errors, and idle settings get a warning."""

from collections.abc import Collection

from heurforge.agents.proposing.author import AUTHOR
from heurforge.agents.registry import STRATEGIES, strategy_named
from heurforge.errors import InputError
from heurforge.settings import BY_STRATEGY, COMMAND, INBOX, OFFLINE, Settings, flag


def check_names(settings: Settings) -> None:
    """Raises for an unknown strategy, and for an agent that no strategy has."""
    if others := _other_agents(settings):
        known = [agent for name in STRATEGIES for agent in strategy_named(name).agents(Settings(strategy=name))]
        if unknown := [agent for agent in others if agent not in known]:
            names = ", ".join(dict.fromkeys([*known, AUTHOR]))
            raise InputError(f"--agent-model names the unknown agent {unknown[0]!r}. The agents: {names}.")


def idle_settings(settings: Settings, given: Collection[str]) -> list[str]:
    """A warning for each setting that the user gave, and that has no effect on this run."""
    read = strategy_named(settings.strategy).reads(settings)
    unread = [name for name in Settings.having(BY_STRATEGY) if name not in read]
    reasons = dict.fromkeys(unread, f"with these settings, the strategy {settings.strategy} does not read it")
    if settings.models <= {OFFLINE, INBOX, COMMAND}:
        for_endpoints = ("base_url", "model_urls", "model_keys", "temperature", "reasoning_effort", "extra_fields")
        reasons |= dict.fromkeys(for_endpoints, "no agent calls an endpoint")
    if settings.models <= {OFFLINE, INBOX}:
        reasons |= dict.fromkeys(("max_reply_tokens", "model_timeout"), "no agent calls an endpoint")
    if settings.models == {OFFLINE}:
        reasons["repairs"] = "offline mode makes no repairs"
    if not settings.instances:
        reasons |= dict.fromkeys(("exact_distances", "capacity"), "it says how to read the files of --instances")
    warnings = [f"{flag(name)} has no effect: {reason}." for name, reason in reasons.items() if name in given]
    if "agent_models" in given:
        for agent in _other_agents(settings):
            warnings.append(f"--agent-model has no effect for the {agent}: this run has no such agent.")
    return warnings


def _other_agents(settings: Settings) -> list[str]:
    """Those in `--agent-model` that take no part in this run."""
    own = [*strategy_named(settings.strategy).agents(settings), AUTHOR]
    return [agent for agent in settings.agent_models if agent not in own]
