"""What users tell a run, and what the run tells them."""

import time

from heurforge.store.database import Database, Row
from heurforge.store.transaction import Transaction


class Steering:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def guide(self, text: str, agent: str | None = None) -> int:
        sql = "INSERT INTO guidance (agent, text, created) VALUES (?, ?, ?)"
        return (await self._db.write(sql, agent, text, time.time())).inserted_id

    async def retract(self, id_: int) -> bool:
        return (await self._db.write("UPDATE guidance SET active = 0 WHERE id = ? AND active", id_)).rows_changed > 0

    async def guidance(self) -> list[Row]:
        """All of it, retracted or not."""
        return await self._db.read("SELECT * FROM guidance ORDER BY id")

    async def guidance_for(self, agent: str) -> list[Row]:
        return await self._db.read("SELECT * FROM guidance WHERE active AND coalesce(agent, ?) = ?", agent, agent)

    async def templates(self) -> dict[str, str]:
        return {row["name"]: row["text"] for row in await self._db.read("SELECT * FROM templates")}

    async def override(self, name: str, text: str | None) -> None:
        """None restores the shipped template."""
        if text is None:
            await self._db.write("DELETE FROM templates WHERE name = ?", name)
        else:
            await self._db.write("INSERT OR REPLACE INTO templates VALUES (?, ?)", name, text)


class Events:
    def __init__(self, database: Database) -> None:
        self._db = database

    def record(self, tx: Transaction, kind: str, text: str) -> None:
        tx.execute("INSERT INTO events (time, kind, text) VALUES (?, ?, ?)", time.time(), kind, text)

    async def add(self, kind: str, text: str) -> None:
        """Records an event in a transaction of its own."""
        async with self._db.transaction() as tx:
            self.record(tx, kind, text)

    async def after(self, id_: int, limit: int = 500) -> list[Row]:
        return await self._db.read("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", id_, limit)

    async def latest(self, limit: int) -> list[Row]:
        """The oldest of them first."""
        return (await self._db.read("SELECT * FROM events ORDER BY id DESC LIMIT ?", limit))[::-1]

    async def last_id(self) -> int:
        return int(await self._db.value("SELECT coalesce(max(id), 0) FROM events"))
