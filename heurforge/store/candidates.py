"""Lineages and their candidates. A candidate is recorded before work on it starts."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

from heurforge.store.database import Database, Row
from heurforge.store.runs import Case, cases_from
from heurforge.store.transaction import Transaction, Write

PENDING, ACCEPTED, REJECTED, DUPLICATE = "pending", "accepted", "rejected", "duplicate"
"""Any other status names a failure."""


@dataclass(frozen=True)
class Outcome:
    status: str
    reason: str
    cases: list[Case] = field(default_factory=list)
    """The cases on which the candidate ran."""
    summary: dict[str, Any] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.status not in (PENDING, ACCEPTED, REJECTED, DUPLICATE)


@dataclass(frozen=True)
class Candidate:
    id: int
    lineage: int | None
    agent: str
    parent: str | None
    solver: str | None
    idea: str
    guidance: list[int]
    outcome: Outcome
    created: float
    decided: float | None


@dataclass(frozen=True)
class Lineage:
    id: int
    parent: str
    cases: list[Case]
    final: str | None


class Candidates:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def create(self, agent: str, parent: str | None, lineage: int | None) -> Candidate:
        sql = "INSERT INTO candidates (agent, parent, lineage, created) VALUES (?, ?, ?, ?)"
        write = await self._db.write(sql, agent, parent, lineage, time.time())
        (candidate,) = await self._select("id = ?", write.inserted_id)
        return candidate

    def submit(self, tx: Transaction, solver: str, parent: str | None, idea: str) -> Write:
        """A user's candidate, for a solver that has been added. The write's `inserted_id` will be the candidate's."""
        sql = "INSERT INTO candidates (agent, parent, solver, idea, created) VALUES ('user', ?, ?, ?, ?)"
        write = tx.execute(sql, parent, solver, idea, time.time())
        tx.execute("UPDATE solvers SET candidate = last_insert_rowid() WHERE id = ?", solver)
        return write

    def propose(self, tx: Transaction, id_: int, solver: str | None, idea: str, guidance: list[int]) -> None:
        sql = "UPDATE candidates SET solver = ?, idea = ?, guidance = ? WHERE id = ?"
        tx.execute(sql, solver, idea, json.dumps(guidance), id_)

    def decide(self, tx: Transaction, id_: int, outcome: Outcome) -> None:
        sql = "UPDATE candidates SET status = ?, reason = ?, cases = ?, summary = ?, decided = ? WHERE id = ?"
        cases, summary = json.dumps(outcome.cases), json.dumps(outcome.summary)
        tx.execute(sql, outcome.status, outcome.reason, cases, summary, time.time(), id_)

    def revise(self, tx: Transaction, id_: int, outcome: Outcome) -> None:
        """A later outcome of a candidate that has had one."""
        sql = (
            "UPDATE candidates SET status = ?, reason = ?, cases = ?, summary = ? WHERE id = ? AND status != 'pending'"
        )
        tx.execute(sql, outcome.status, outcome.reason, json.dumps(outcome.cases), json.dumps(outcome.summary), id_)

    async def withdraw(self, id_: int) -> None:
        """Forgets a candidate for which nothing was proposed."""
        async with self._db.transaction() as tx:
            tx.execute("DELETE FROM candidates WHERE id = ?", id_)
            tx.execute("DELETE FROM prompts WHERE candidate = ? AND reply IS NULL", id_)

    async def get(self, id_: int) -> Candidate | None:
        return next(iter(await self._select("id = ?", id_)), None)

    async def in_lineage(self, lineage: int) -> list[Candidate]:
        return await self._select("lineage = ? ORDER BY id", lineage)

    async def pending(self) -> list[Candidate]:
        return await self._select("status = 'pending' ORDER BY id")

    async def recent(self, agent: str, limit: int) -> list[Candidate]:
        return await self._select("agent = ? AND status != 'pending' ORDER BY id DESC LIMIT ?", agent, limit)

    async def latest(self, limit: int) -> list[Candidate]:
        """Of all agents, with or without an outcome, the newest first."""
        return await self._select("1 ORDER BY id DESC LIMIT ?", limit)

    async def after(self, id_: int, limit: int = -1) -> list[Candidate]:
        return await self._select("id > ? ORDER BY id LIMIT ?", id_, limit)

    async def unarchived(self) -> list[Candidate]:
        return await self._select("NOT archived AND status != 'pending' ORDER BY id")

    def archive(self, tx: Transaction, id_: int) -> None:
        tx.execute("UPDATE candidates SET archived = 1 WHERE id = ?", id_)

    async def counts(self) -> dict[str, int]:
        rows = await self._db.read("SELECT status, count(*) AS n FROM candidates GROUP BY status")
        return {row["status"]: row["n"] for row in rows}

    async def _select(self, where: str, *values: Any) -> list[Candidate]:
        return [_candidate(row) for row in await self._db.read(f"SELECT * FROM candidates WHERE {where}", *values)]


class Lineages:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def next_id(self) -> int:
        return int(await self._db.value("SELECT coalesce(max(id), 0) + 1 FROM lineages"))

    async def create(self, lineage: Lineage) -> None:
        sql = "INSERT INTO lineages (id, parent, cases) VALUES (?, ?, ?)"
        await self._db.write(sql, lineage.id, lineage.parent, json.dumps(lineage.cases))

    async def finish(self, id_: int, final: str) -> None:
        await self._db.write("UPDATE lineages SET final = ? WHERE id = ?", final, id_)

    async def archive(self, id_: int) -> None:
        await self._db.write("UPDATE lineages SET archived = 1 WHERE id = ?", id_)

    async def unarchived(self) -> list[Lineage]:
        rows = await self._db.read("SELECT * FROM lineages WHERE NOT archived ORDER BY id")
        return [Lineage(row["id"], row["parent"], cases_from(row["cases"]), row["final"]) for row in rows]


def _candidate(row: Row) -> Candidate:
    outcome = Outcome(row["status"], row["reason"], cases_from(row["cases"]), json.loads(row["summary"]))
    names = ("id", "lineage", "agent", "parent", "solver", "idea", "created", "decided")
    return Candidate(**{name: row[name] for name in names}, guidance=json.loads(row["guidance"]), outcome=outcome)
