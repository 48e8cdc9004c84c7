"""Prompts, replies and tokens spent. The unanswered prompts of the model `inbox` are the inbox."""

import json
import time
from dataclasses import dataclass
from typing import Any

from heurforge.errors import InputError
from heurforge.llm.types import Reply
from heurforge.store.database import Database, Row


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
        return (await self._select("candidate = ? AND attempt = ?", candidate, attempt))[0]

    async def answer(self, id_: int, reply: Reply) -> None:
        """Stores a reply together with its tokens. A prompt takes only one."""
        update = "UPDATE prompts SET reply = ?, truncated = ?, answered = ? WHERE id = ? AND reply IS NULL"
        charge = f"INSERT INTO spend SELECT model, ?, ?, ? FROM prompts WHERE id = ? AND changes() {_ADD}"
        async with self._db.transaction() as tx:
            answered = tx.execute(update, reply.text, reply.truncated, time.time(), id_)
            tx.execute(charge, reply.tokens_in, reply.tokens_out, reply.estimated, id_)
        if not answered.rows_changed:
            raise InputError(f"Prompt {id_} is not waiting for an answer. `heurforge inbox next` shows one that is.")

    async def charge(self, model: str, tokens_in: int, tokens_out: int, *, estimated: bool = False) -> None:
        """Counts tokens that no stored reply accounts for."""
        await self._db.write(f"INSERT INTO spend VALUES (?, ?, ?, ?) {_ADD}", model, tokens_in, tokens_out, estimated)

    async def spend(self) -> list[Row]:
        return await self._db.read("SELECT * FROM spend ORDER BY model")

    async def any_answered(self) -> bool:
        return bool(await self._db.value("SELECT 1 FROM prompts WHERE reply IS NOT NULL LIMIT 1"))

    async def get(self, id_: int) -> Prompt | None:
        return next(iter(await self._select("id = ?", id_)), None)

    async def of(self, candidate: int) -> list[Prompt]:
        return await self._select("candidate = ? ORDER BY attempt", candidate)

    async def waiting(self) -> list[Prompt]:
        pending = "(SELECT status FROM candidates c WHERE c.id = candidate) = 'pending'"
        return await self._select(f"reply IS NULL AND model = 'inbox' AND {pending} ORDER BY id")

    async def _select(self, where: str, *values: Any) -> list[Prompt]:
        rows = await self._db.read(f"SELECT * FROM prompts WHERE {where}", *values)
        return [Prompt(**row | {"guidance": json.loads(row["guidance"])}) for row in rows]


_ADD = (
    "ON CONFLICT (model) DO UPDATE SET tokens_in = tokens_in + excluded.tokens_in, "
    "tokens_out = tokens_out + excluded.tokens_out, estimated = max(estimated, excluded.estimated)"
)
