"""Prompts and their replies."""

import json
import time
from dataclasses import dataclass
from typing import Any

from heurforge.llm.types import Reply
from heurforge.store.database import Database


@dataclass(frozen=True)
class Prompt:
    id: int
    candidate: int
    attempt: int
    agent: str
    model: str
    text: str
    guidance: list[int]
    reply: str | None
    truncated: bool
    asked: float
    answered: float | None
    claimed_until: float

    @property
    def claimed(self) -> bool:
        return self.claimed_until > time.time()


@dataclass(frozen=True)
class Contribution:
    """A decided candidate, with the model that was last asked for it, and what its requests used."""

    model: str
    status: str
    summary: dict[str, Any]
    tokens: float
    cost: float | None


class Prompts:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def create(
        self, candidate: int, attempt: int, agent: str, model: str, text: str, guidance: list[int]
    ) -> Prompt:
        """Replaces an unanswered prompt for the same attempt, and leaves an answered one as it is."""
        insert = (
            "INSERT OR IGNORE INTO prompts (candidate, attempt, agent, model, text, guidance, asked) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)"
        )
        async with self._db.transaction() as tx:
            tx.execute("DELETE FROM prompts WHERE candidate = ? AND attempt = ? AND reply IS NULL", candidate, attempt)
            tx.execute(insert, candidate, attempt, agent, model, text, json.dumps(guidance), time.time())
        return (await self.select("candidate = ? AND attempt = ?", candidate, attempt))[0]

    async def answer(self, id_: int, reply: Reply) -> None:
        update = "UPDATE prompts SET reply = ?, truncated = ?, answered = ? WHERE id = ? AND reply IS NULL"
        await self._db.write(update, reply.text, reply.truncated, time.time(), id_)

    async def contributions(self, limit: int = -1) -> list[Contribution]:
        """The latest first."""
        charged = "FROM charges WHERE candidate = c.id AND tokens_in > 0"
        rows = await self._db.read(
            "SELECT (SELECT model FROM prompts WHERE candidate = c.id ORDER BY attempt DESC LIMIT 1) AS model, "
            f"status, summary, (SELECT total(tokens_in + tokens_out) {charged}) AS tokens, "
            f"(SELECT CASE WHEN count(cost) = count(*) THEN total(cost) END {charged}) AS cost "
            "FROM candidates c WHERE status != 'pending' AND id IN (SELECT candidate FROM prompts) "
            "ORDER BY id DESC LIMIT ?",
            limit,
        )
        return [Contribution(**row | {"summary": json.loads(row["summary"])}) for row in rows]

    async def models_answered(self) -> set[str]:
        """Those that have given a reply."""
        return {row["model"] for row in await self._db.read("SELECT DISTINCT model FROM prompts WHERE answered")}

    async def any_answered(self) -> bool:
        return bool(await self._db.value("SELECT 1 FROM prompts WHERE reply IS NOT NULL LIMIT 1"))

    async def get(self, id_: int) -> Prompt | None:
        return next(iter(await self.select("id = ?", id_)), None)

    async def of(self, candidate: int) -> list[Prompt]:
        return await self.select("candidate = ? ORDER BY attempt", candidate)

    async def select(self, where: str, *values: Any) -> list[Prompt]:
        rows = await self._db.read(f"SELECT * FROM prompts WHERE {where}", *values)
        return [Prompt(**row | {"guidance": json.loads(row["guidance"])}) for row in rows]
