"""The routes that steer a run. Each answers with a `reply` for a person to read."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from heurforge.store.store import Store
from heurforge.web.api.reading import Json
from heurforge.web.chat import previews
from heurforge.web.chat.commands import Commands
from heurforge.web.chat.questions import Questions
from heurforge.web.chat.steering import guide, retract, submit


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt "agent" must not address everyone


class Text(Strict):
    text: str


class Guidance(Text):
    agent: str | None = None


class Submission(Strict):
    mechanism: str | None = None
    schedule: Json | None = None
    parent: str = "best"
    idea: str = "Handed in by the user."


def steering(store: Store, questions: Questions) -> APIRouter:
    routes, commands = APIRouter(), Commands(store, questions)

    @routes.post("/chat")
    async def chat(body: Text) -> Json:
        return {"reply": await commands.reply(body.text)}

    @routes.get("/guidance")
    async def guidance() -> list[Json]:
        return await store.steering.guidance()

    @routes.post("/guidance")
    async def add_guidance(body: Guidance) -> Json:
        id_, reply = await guide(store, body.text, body.agent)
        return {"id": id_, "reply": reply}

    @routes.delete("/guidance/{number}")
    async def undo(number: int) -> Json:
        return {"reply": await retract(store, number)}

    @routes.get("/templates/{name}")
    async def template(name: str) -> Json:
        return {"text": await previews.template(store, name)}

    @routes.put("/templates/{name}")
    async def override(name: str, body: Text) -> Json:
        return {"reply": await previews.override(store, name, body.text)}

    @routes.delete("/templates/{name}")
    async def restore(name: str) -> Json:
        return {"reply": await previews.override(store, name, None)}

    @routes.post("/solvers")
    async def hand_in(body: Submission) -> Json:
        id_, reply = await submit(store, body.mechanism, body.schedule, body.parent, body.idea)
        return {"candidate": id_, "reply": reply}

    return routes
