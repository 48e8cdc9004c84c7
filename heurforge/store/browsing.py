"""Read-only queries for people who look at a run."""

import json
from collections.abc import Sequence

from heurforge.store.database import Database, Row


class Browsing:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def candidates(self, after: int, also: Sequence[int], limit: int) -> list[Row]:
        """A line for each candidate after the given id, and for those in `also`."""
        scores = ", ".join(f"json_extract(summary, '$.child.{name}') AS {name}" for name in ("gap", "seconds", "tldr"))
        select = (
            f"SELECT id, lineage, agent, parent, solver, status, substr(idea, 1, 160) AS idea, {scores} FROM candidates"
        )
        return await self._db.read(
            f"{select} WHERE id IN (SELECT value FROM json_each(?)) AND id <= ? "
            f"UNION ALL SELECT * FROM ({select} WHERE id > ? ORDER BY id LIMIT ?)",
            *(json.dumps(also), after, after, limit),
        )

    async def ancestry(self, solver: str, limit: int) -> list[Row]:
        """A solver and its ancestors, the oldest first, each with the candidate that brought it, if one did."""
        return await self._db.read(
            "WITH RECURSIVE line (solver, depth) AS (VALUES (?, 0) UNION ALL "
            "SELECT c.parent, depth + 1 FROM line JOIN solvers s ON s.id = line.solver "
            "JOIN candidates c ON c.id = s.candidate WHERE c.parent IS NOT NULL LIMIT ?) "
            "SELECT line.solver, s.origin, c.id AS candidate, c.agent FROM line JOIN solvers s ON s.id = line.solver "
            "LEFT JOIN candidates c ON c.id = s.candidate ORDER BY depth DESC",
            *(solver, limit),
        )

    async def events(self, kinds: Sequence[str], limit: int) -> list[Row]:
        """The latest events of these kinds, the oldest first."""
        sql = "SELECT * FROM events WHERE kind IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?"
        return (await self._db.read(sql, json.dumps(kinds), limit))[::-1]

    async def tally(self) -> list[Row]:
        return await self._db.read("SELECT agent, status, count(*) AS n FROM candidates GROUP BY agent, status")

    async def latest(self, limit: int, status: str | None = None) -> list[int]:
        sql = "SELECT id FROM candidates WHERE coalesce(?, status) = status ORDER BY id DESC LIMIT ?"
        return [row["id"] for row in await self._db.read(sql, status, limit)]

    async def decided_by(self, times: Sequence[float]) -> list[int]:
        """For each time, the highest id among the candidates that had an outcome by then."""
        rows = await self._db.read("SELECT id, decided FROM candidates WHERE decided IS NOT NULL ORDER BY id DESC")
        return [next((row["id"] for row in rows if row["decided"] <= time), 0) for time in times]
