"""Solvers, and the ranked lists of them that make up the library."""

import json
from dataclasses import dataclass, field

from heurforge.errors import InputError
from heurforge.solvers.library import Entry
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.solver import Solver, digest
from heurforge.store.database import Database
from heurforge.store.runs import Case, cases_from
from heurforge.store.transaction import Transaction

POPULATION = -1
"""The library slot of the global population, whose first member is the generalist. The other slots are groups."""


@dataclass(frozen=True)
class Member:
    solver: str
    cases: list[Case] = field(default_factory=list)
    """The runs that earned its place."""
    debt: float = 0.0
    """How far its gap lies, relatively, above the best that a holder of its place has had."""


class Solvers:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, tx: Transaction, entry: Entry, candidate: int | None = None) -> None:
        solver = entry.solver
        values = (solver.id, solver.mechanism_id, json.dumps(solver.schedule), _canonical(solver))
        tx.execute("INSERT OR IGNORE INTO mechanisms VALUES (?, ?)", solver.mechanism_id, solver.mechanism)
        sql = "INSERT OR IGNORE INTO solvers VALUES (?, ?, ?, ?, ?, ?, ?)"
        tx.execute(sql, *values, entry.origin, entry.generated, candidate)

    async def get(self, name: str) -> Entry:
        """By id, or by the start of one."""
        rows = await self._db.read(
            "SELECT s.*, source FROM solvers s JOIN mechanisms m ON m.id = mechanism "
            "WHERE s.id >= ? AND s.id < ? LIMIT 2",
            name,
            name + "g",
        )
        if len(rows) != 1:
            found = "several solvers whose ids start with" if rows else "no solver"
            raise InputError(f"This run has {found} {name!r}. Give an id from `heurforge status`, `best` or `seed`.")
        row = rows[0]
        return Entry(Solver(row["source"], json.loads(row["schedule"])), row["origin"], bool(row["generated"]))

    async def twin(self, solver: Solver, candidate: int | None = None) -> str | None:
        """A stored solver that differs at most in layout and comments, unless `candidate` itself brought it."""
        sql = "SELECT id FROM solvers WHERE canonical = ? AND coalesce(candidate, 0) != ?"
        found: str | None = await self._db.value(sql, _canonical(solver), candidate or -1)
        return found

    async def candidate_of(self, name: str) -> int | None:
        """The candidate that brought a solver, if one did."""
        found: int | None = await self._db.value("SELECT candidate FROM solvers WHERE id = ?", name)
        return found

    async def any_generated(self) -> bool:
        return bool(await self._db.value("SELECT 1 FROM solvers WHERE generated LIMIT 1"))

    async def slots(self) -> dict[int, list[Member]]:
        slots: dict[int, list[Member]] = {}
        for row in await self._db.read("SELECT * FROM library ORDER BY slot, rank"):
            slots.setdefault(row["slot"], []).append(Member(row["solver"], cases_from(row["cases"]), row["debt"]))
        return slots

    def place(self, tx: Transaction, slot: int, members: list[Member]) -> None:
        """Makes these the slot's members, the best first."""
        tx.execute("DELETE FROM library WHERE slot = ?", slot)
        for rank, member in enumerate(members):
            sql = "INSERT INTO library VALUES (?, ?, ?, ?, ?)"
            tx.execute(sql, slot, rank, member.solver, json.dumps(member.cases), member.debt)

    def clear_groups(self, tx: Transaction) -> None:
        tx.execute("DELETE FROM library WHERE slot != ?", POPULATION)


def _canonical(solver: Solver) -> str:
    return digest(declarations(solver.mechanism).canonical + json.dumps(solver.schedule, sort_keys=True))
