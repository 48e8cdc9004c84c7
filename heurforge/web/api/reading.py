"""The routes that change nothing."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query
from pydantic import Field

from heurforge.daemon.status import status
from heurforge.library.retriever import Retriever, describe
from heurforge.store.browsing import Browsing
from heurforge.store.store import Store
from heurforge.web.chat import previews
from heurforge.web.chat.commands import COMMANDS
from heurforge.web.chat.problem import problem_of
from heurforge.web.dashboard.figures import Figures

Json = dict[str, Any]
Id = Annotated[int, Field(ge=0, le=2**62)]
Limit = Annotated[int, Query(ge=1, le=2000)]


def reading(store: Store) -> APIRouter:
    routes, figures = APIRouter(), Figures(store)

    @routes.get("/status")
    async def state() -> Json:
        return await status(store)

    @routes.get("/events")
    async def events(after: Id | None = None, limit: Limit = 500) -> list[Json]:
        return await (store.events.latest(limit) if after is None else store.events.after(after, limit))

    @routes.get("/candidates")
    async def candidates(
        also: Annotated[list[Id], Query(default_factory=list)], after: Id = 0, limit: Limit = 2000
    ) -> list[Json]:
        return await Browsing(store.database).candidates(after, also, limit)

    @routes.get("/candidates/{number}")
    async def candidate(number: int) -> Json:
        return await figures.candidate(number)

    @routes.get("/solvers/{name}")
    async def solver(name: str) -> Json:
        entry = await store.solver(name)
        halves = {"mechanism": entry.solver.mechanism, "schedule": entry.solver.schedule}
        return {"solver": entry.solver.id, "origin": entry.origin, **halves}

    @routes.post("/retrieve")
    async def retrieve(profile: Annotated[Json, Body()]) -> Json:
        return describe(Retriever(await problem_of(store), await store.library(), []).by_profile(profile))

    @routes.get("/prompts/{agent}")
    async def prompt(agent: str) -> Json:
        text, guidance = await previews.next_prompt(store, agent)
        return {"text": text, "guidance": guidance}

    @routes.get("/vocabulary")
    async def vocabulary() -> Json:
        agents, templates = await previews.agents_of(store), await previews.editable(store)
        return {"commands": COMMANDS, "agents": agents, "templates": templates}

    routes.get("/overview")(figures.overview)
    routes.get("/groups")(figures.groups)
    return routes
