"""Guidance, pauses and users' own solvers. Each function returns what to tell the user."""

from typing import Any

from heurforge.daemon.lock import holder
from heurforge.errors import InputError
from heurforge.llm.types import storable
from heurforge.settings import OFFLINE
from heurforge.solvers.library import Entry
from heurforge.solvers.solver import Solver
from heurforge.store.store import Store
from heurforge.web.chat.previews import agent_named, agents_of, settings_of

MAX_TEXT = 4000
MAX_STANDING = 50
"""All standing guidance is paid for in every prompt."""


def checked(text: str, what: str) -> str:
    if not (text := storable(text).strip()) or len(text) > MAX_TEXT:
        raise InputError(f"{what} needs from 1 to {MAX_TEXT:,} characters, and this has {len(text):,}.")
    return text


async def guide(store: Store, text: str, agent: str | None) -> tuple[int, str]:
    """Returns the guidance's id too."""
    text, agent = checked(text, "Guidance"), None if agent is None else await agent_named(store, agent)
    if sum(item["active"] for item in await store.steering.guidance()) >= MAX_STANDING:
        raise InputError(f"{MAX_STANDING} pieces of guidance stand already. Retract one with /undo.")
    id_ = await store.steering.guide(text, agent)
    said = f"Guidance {id_} for {f'the {agent}' if agent else 'all agents'}: {text}"
    await store.events.add("guidance", said)
    settings, addressed = await settings_of(store), [agent] if agent else await agents_of(store)
    offline = [name for name in addressed if settings.model_of(name) == OFFLINE]
    if offline:
        who = "" if offline == addressed else f" ({', '.join(offline)})"
        said += f"\nOffline mode{who} cannot follow text. This is kept for when the run has a --model."
    elif holder(store.folder) is None:
        said += "\nNo daemon is running; it applies when the run resumes."
    return id_, said


async def retract(store: Store, id_: int | None) -> str:
    """None is the latest that stands."""
    standing = {item["id"]: item["text"] for item in await store.steering.guidance() if item["active"]}
    id_ = max(standing, default=0) if id_ is None else id_
    if id_ not in standing:
        raise InputError(f"Guidance {id_} does not stand: see /guidance." if standing else "No guidance stands.")
    await store.steering.retract(id_)
    await store.events.add("guidance", said := f"Retracted guidance {id_}: {standing[id_]}")
    return said


async def pause(store: Store, paused: bool) -> str:
    await store.set("paused", paused)
    if holder(store.folder) is None:
        return f"No daemon is running; {'the next one starts paused' if paused else '`heurforge evolve` starts one'}."
    return "Pausing: work in flight will finish, and nothing new starts." if paused else "Resuming."


async def submit(store: Store, mechanism: str | None, schedule: Any, parent: str, idea: str) -> tuple[int, str]:
    """A half that is left out is the parent's. Returns the candidate's id too."""
    if mechanism is None and schedule is None:
        raise InputError("A solver needs a mechanism, a schedule, or both.")
    if not await store.get("seed"):
        raise InputError("This run has no solver yet to judge yours against. Let `heurforge evolve` go on.")
    base = await store.solver(parent)
    solver = Solver(
        base.solver.mechanism if mechanism is None else storable(mechanism),
        base.solver.schedule if schedule is None else schedule,
    )
    if twin := await store.solvers.twin(solver):
        raise InputError(f"This run has that solver already, as {twin}.")
    async with store.transaction() as tx:
        store.solvers.add(tx, Entry(solver, "user", base.generated))
        submitted = store.candidates.submit(tx, solver.id, base.solver.id, checked(idea, "An idea"))
    id_ = submitted.inserted_id
    await store.events.add("steering", said := f"Solver {solver.id} is handed in as candidate {id_}.")
    when = "when the run resumes" if holder(store.folder) is None else "now"
    return id_, f"{said}\nIt will be judged {when}; `/why {id_}` gives the verdict."
