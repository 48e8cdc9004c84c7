"""The referee's results, as raw objective values."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from heurforge.solvers.result import Result, Status
from heurforge.store.database import Database, Row
from heurforge.store.transaction import Transaction


class Case(NamedTuple):
    instance: int
    seed: int


def cases_from(text: str) -> list[Case]:
    return [Case(*pair) for pair in json.loads(text)]


class Runs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, tx: Transaction, solver: str, case: Case, result: Result) -> None:
        objective = result.objective if result.ok else None
        details = (json.dumps(result.trajectory), json.dumps(result.phases), result.error, result.made)
        sql = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        tx.execute(sql, solver, *case, result.machine, result.status, result.seconds, objective, *details)

    async def find(self, solver: str, case: Case) -> list[Result]:
        """The latest first."""
        sql = "SELECT * FROM runs WHERE solver = ? AND instance = ? AND seed = ? ORDER BY +id DESC"
        return [_result(row) for row in await self._db.read(sql, solver, *case)]

    async def paired(self, firsts: Sequence[str], second: str, since: float) -> list[tuple[Case, Result, Result]]:
        """The runs of `second`, each with the run of one of `firsts` that was made together with it."""
        pairs = []
        for row in await self._db.read("SELECT * FROM runs WHERE solver = ? AND made >= ? ORDER BY id", second, since):
            case = Case(row["instance"], row["seed"])
            partners = [result for name in firsts for result in await self.find(name, case)]
            if partner := next((result for result in partners if result.made == row["made"]), None):
                pairs.append((case, partner, _result(row)))
        return pairs

    async def last_id(self) -> int:
        return int(await self._db.value("SELECT coalesce(max(id), 0) FROM runs"))

    async def recent(self, solver: str, split: str, limit: int) -> list[tuple[Case, Result]]:
        rows = await self._db.read(
            "SELECT r.* FROM runs r CROSS JOIN instances i ON i.id = instance "
            "WHERE solver = ? AND split = ? ORDER BY r.id DESC LIMIT ?",
            *(solver, split, limit),
        )
        return [(Case(row["instance"], row["seed"]), _result(row)) for row in rows]

    async def seconds_in_search(self) -> float:
        """The time that solvers have run on all but the test instances."""
        sql = "SELECT total(seconds) FROM runs JOIN instances i ON i.id = instance WHERE split != 'test'"
        return float(await self._db.value(sql))


def _result(row: Row) -> Result:
    trajectory = [(seconds, objective) for seconds, objective in json.loads(row["trajectory"])]
    phases = json.loads(row["phases"])
    return Result(
        Status(row["status"]), row["seconds"], trajectory, phases, row["error"], row["machine"], made=row["made"]
    )
