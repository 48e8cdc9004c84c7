"""The connection: WAL mode, migrations, and writes that happen whole or not at all."""

import asyncio
import contextlib
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import aiosqlite

from heurforge.errors import HeurforgeError
from heurforge.store.schema import MIGRATIONS
from heurforge.store.transaction import Transaction, Write

Row = dict[str, Any]
RETRY_SECONDS = 1.0


class StoreError(HeurforgeError):
    pass


class Database:
    def __init__(self, path: Path, connection: aiosqlite.Connection) -> None:
        self.path, self._connection, self._lock = path, connection, asyncio.Lock()
        self.on_full: Callable[[str], None] | None = None
        """If set, a write that finds the disk full says so here and waits for room, instead of failing."""
        self.read_only = False

    @classmethod
    async def open(cls, path: Path) -> "Database":
        """One that cannot be written is opened for reading. If its format is old, a copy in memory is migrated."""
        read_only = path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        with _explained(path):
            connection = await (_connect_to_read(path) if read_only else _connect(path))
            database = cls(path, connection)
            try:
                await database._migrate(read_only)
            except BaseException:
                await database.close()
                raise
        database.read_only = read_only
        return database

    async def close(self) -> None:
        await self._connection.close()

    async def read(self, sql: str, *values: Any) -> list[Row]:
        async with self._lock:
            with _explained(self.path):
                return [dict(row) for row in await self._connection.execute_fetchall(sql, values)]

    async def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = await self.read(sql, *values)
        return next(iter(rows[0].values())) if rows else None

    @contextlib.asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        """Commits all of the block's writes when it ends, or none if it raises."""
        transaction = Transaction()
        try:
            yield transaction
        finally:
            writes = transaction.close()
        if writes:
            await self._commit(writes)

    async def write(self, sql: str, *values: Any) -> Write:
        """A transaction of one statement."""
        async with self.transaction() as tx:
            return tx.execute(sql, *values)

    async def _commit(self, writes: Sequence[Write]) -> None:
        """A cancelled caller does not cut it short."""
        if self.read_only:
            raise StoreError(f"The run in {self.path.parent} is read-only. To change it, work on a copy of the folder.")
        warned = False
        with _explained(self.path):
            while True:
                try:
                    return await asyncio.shield(self._attempt(writes))
                except sqlite3.OperationalError as error:
                    no_room = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
                    if not no_room or self.on_full is None:
                        raise
                    if not warned:
                        self.on_full(f"Cannot write to {self.path}: {error}. Waiting for free space; nothing is lost.")
                    warned = True
                await asyncio.sleep(RETRY_SECONDS)

    async def _attempt(self, writes: Sequence[Write]) -> None:
        async with self._lock:
            if len(writes) == 1:
                await self._execute(writes[0])
                return
            await self._connection.execute("BEGIN IMMEDIATE")
            try:
                for write in writes:
                    await self._execute(write)
                await self._connection.execute("COMMIT")
            except BaseException:
                await self._connection.rollback()
                raise

    async def _execute(self, write: Write) -> None:
        cursor = await self._connection.execute(write.sql, write.values)
        write.rows_changed, write.inserted_id = cursor.rowcount, cursor.lastrowid or 0

    async def _migrate(self, read_only: bool) -> None:
        version = await self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path} has format {version}, from a newer heurforge. Upgrade heurforge to open it.")
        if not read_only:
            for pragma in ("journal_mode = WAL", "foreign_keys = ON", "synchronous = FULL"):
                await self.read(f"PRAGMA {pragma}")
        elif version < len(MIGRATIONS):
            original, self._connection = self._connection, await _connect(":memory:")
            try:
                await original.backup(self._connection)
            finally:
                await original.close()
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            try:
                await self._connection.executescript(f"BEGIN IMMEDIATE;{script};PRAGMA user_version = {number};COMMIT")
            except sqlite3.Error:
                await self._connection.rollback()
                if await self.value("PRAGMA user_version") < number:  # else another process got there first
                    raise


async def _connect(target: Path | str, *, uri: bool = False) -> aiosqlite.Connection:
    connection = await aiosqlite.connect(target, isolation_level=None, timeout=30, uri=uri)
    connection.row_factory = sqlite3.Row
    return connection


async def _connect_to_read(path: Path) -> aiosqlite.Connection:
    """SQLite would create its log and the log's index even to read, so what it needs depends on which are there."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    if not Path(f"{path}-wal").exists():
        return await _connect(f"{uri}&immutable=1", uri=True)
    if Path(f"{path}-shm").exists():  # a daemon that may write here is at work, or was killed
        return await _connect(uri, uri=True)
    connection = await _connect(f"{uri}&vfs=unix-none", uri=True)
    await connection.execute_fetchall("PRAGMA locking_mode = EXCLUSIVE")  # which keeps the index in memory
    return connection


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{path}: {error}.") from None
