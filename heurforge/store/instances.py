"""Instances, their groups and their reference values."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from heurforge.problems.base import Data, Instance
from heurforge.solvers.codec import pack, unpack
from heurforge.store.database import Database
from heurforge.store.transaction import Transaction


@dataclass
class InstanceRow:
    id: int
    name: str
    split: str
    """`train`, `validation`, `test`, or `dummy` for an instance that mechanisms compile on."""
    digest: str
    size: int
    horizon: float
    initial: float
    profile: dict[str, float]
    grp: int
    reference: float
    reference_kind: str
    """`bound`, `best-known` from a user's table, `best-seen`, or `unstarted` while it waits for its reference run."""
    family: str


def data_digest(data: Data) -> str:
    return hashlib.sha256(pack(data)).hexdigest()[:16]


class Instances:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, tx: Transaction, items: Iterable[tuple[InstanceRow, Instance]]) -> None:
        for row, instance in items:
            values = asdict(row) | {"profile": json.dumps(row.profile)}
            tx.execute(f"INSERT INTO instances VALUES ({', '.join('?' * len(values))})", *values.values())
            tx.execute("INSERT INTO instance_data VALUES (?, ?)", row.id, pack(instance.data))

    def regroup(self, tx: Transaction, groups: Mapping[int, int]) -> None:
        for id_, group in groups.items():
            tx.execute("UPDATE instances SET grp = ? WHERE id = ?", group, id_)

    def save_reference(self, tx: Transaction, row: InstanceRow) -> None:
        sql = "UPDATE instances SET reference = ?, reference_kind = ? WHERE id = ?"
        tx.execute(sql, row.reference, row.reference_kind, row.id)

    async def rows(self) -> dict[int, InstanceRow]:
        rows = await self._db.read("SELECT * FROM instances ORDER BY id")
        return {row["id"]: InstanceRow(**row | {"profile": json.loads(row["profile"])}) for row in rows}

    async def load(self, id_: int) -> Instance:
        (row,) = await self._db.read("SELECT name, data FROM instances JOIN instance_data USING (id) WHERE id = ?", id_)
        return Instance(row["name"], unpack(row["data"]))

    async def dummies(self) -> list[Instance]:
        return [await self.load(r["id"]) for r in await self._db.read("SELECT id FROM instances WHERE split = 'dummy'")]
