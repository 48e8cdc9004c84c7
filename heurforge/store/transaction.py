"""Writes that belong together. `Database.transaction` hands one out, and commits it whole when its block ends."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Write:
    """One statement. The last two fields are known once it is committed."""

    sql: str
    values: tuple[Any, ...]
    rows_changed: int = 0
    inserted_id: int = 0


class Transaction:
    """Only collects statements, so a block may wait for other work without locking the database.

    It follows that a read inside the block does not see the block's own writes.
    """

    def __init__(self) -> None:
        self._writes: list[Write] = []
        self._closed = False

    def execute(self, sql: str, *values: Any) -> Write:
        if self._closed:
            raise RuntimeError("This transaction's block has ended, so the write would be lost.")
        self._writes.append(Write(sql, values))
        return self._writes[-1]

    def close(self) -> list[Write]:
        self._closed = True
        return self._writes
