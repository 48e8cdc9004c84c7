"""An agent's next prompt, and overrides of the templates that write it."""

from collections.abc import Mapping

from heurforge.agents.proposing.author import AUTHOR
from heurforge.agents.proposing.briefing import HISTORY, Brief, Briefing, Repair
from heurforge.agents.registry import strategy_named
from heurforge.daemon.lock import holder
from heurforge.errors import InputError
from heurforge.llm.types import storable
from heurforge.prompts.render import CLOSING, check_override
from heurforge.settings import Settings
from heurforge.store.store import Store
from heurforge.web.chat.problem import problem_of


async def settings_of(store: Store) -> Settings:
    return Settings.from_stored(await store.get("settings"))


async def agents_of(store: Store) -> list[str]:
    """The run's agents, with the author while there is no seed."""
    settings = await settings_of(store)
    names = strategy_named(settings.strategy).agents(settings)
    return [*names] if await store.get("seed") else [AUTHOR, *names]


async def agent_named(store: Store, name: str) -> str:
    agents, agent = await agents_of(store), name.lower().strip("@:,")
    if agent not in agents:
        raise InputError(f"This run has no agent {name[:40]!r}. It has: {', '.join(agents)}.")
    return agent


async def next_prompt(store: Store, agent: str) -> tuple[str, list[int]]:
    """The text as it would be sent now, and the ids of the guidance in it."""
    briefing = await _briefing(store)
    return await briefing.prompt(await _brief(briefing, await agent_named(store, agent)))


async def editable(store: Store) -> list[str]:
    """The names of the templates that a user may override: the strategy's, and any that the run has stored."""
    return sorted({*await _shipped(store), *await store.steering.templates()} - {CLOSING})


async def template(store: Store, name: str) -> str:
    if name not in (names := await editable(store)):
        raise InputError(f"There is no template {name[:40]!r} to edit. There are: {', '.join(names)}.")
    return (await _shipped(store) | await store.steering.templates())[name]


async def override(store: Store, name: str, text: str | None) -> str:
    """Stores a template only if every agent's prompt renders with it. None restores the shipped one."""
    await template(store, name)
    if text is not None:
        text = storable(text)
        check_override(name, text, await _shipped(store))
        await _try_rendering(store, {name: text})
    await store.steering.override(name, text)
    said = f"The template {name} is {'the shipped one again' if text is None else 'overridden'}."
    await store.events.add("steering", said)
    return said


async def _try_rendering(store: Store, overrides: Mapping[str, str]) -> None:
    briefing = await _briefing(store)
    for agent in await agents_of(store) if await store.get("seed") else [AUTHOR]:
        brief = await _brief(briefing, agent)
        try:
            await briefing.prompt(brief, overrides=overrides)
            await briefing.prompt(brief, Repair("crash", "an error", "an attempt"), len(HISTORY) - 1, overrides)
        except InputError as error:
            raise InputError(f"{str(error).partition(' The run overrides')[0]} Nothing was changed.") from None


async def _shipped(store: Store) -> dict[str, str]:
    return strategy_named((await settings_of(store)).strategy).templates


async def _briefing(store: Store) -> Briefing:
    return Briefing(store, await problem_of(store), await settings_of(store), await store.instances.rows())


async def _brief(briefing: Briefing, agent: str) -> Brief:
    if agent == AUTHOR:
        return Brief(agent, "both", None)
    if not await briefing.store.get("seed"):
        raise InputError(f"The {agent} has no prompt until the author has written a first solver.")
    running = holder(briefing.store.folder) is not None
    return await briefing.strategy.next_brief(briefing, agent, running)
