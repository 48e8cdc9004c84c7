"""A run's store. A method that takes `tx` writes as part of `async with store.transaction() as tx`."""

import contextlib
import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from heurforge.errors import InputError
from heurforge.solvers.library import Entry, Library
from heurforge.solvers.router import Router
from heurforge.store.candidates import Candidates, Lineages
from heurforge.store.charges import Charges
from heurforge.store.database import Database
from heurforge.store.inbox import Inbox
from heurforge.store.instances import Instances
from heurforge.store.prompts import Prompts
from heurforge.store.runs import Runs
from heurforge.store.solvers import POPULATION, Solvers
from heurforge.store.steering import Events, Steering
from heurforge.store.transaction import Transaction

if TYPE_CHECKING:
    from pydantic import BaseModel

FILENAME = "run.sqlite"
Model = TypeVar("Model", bound="BaseModel")


class Store:
    def __init__(self, database: Database) -> None:
        self.database, self.folder = database, database.path.parent
        self.transaction = database.transaction
        self.instances = Instances(database)
        self.solvers = Solvers(database)
        self.runs = Runs(database)
        self.candidates = Candidates(database)
        self.lineages = Lineages(database)
        self.prompts = Prompts(database)
        self.charges = Charges(database)
        self.inbox = Inbox(database)
        self.steering = Steering(database)
        self.events = Events(database)

    async def get(self, key: str, default: Any = None) -> Any:
        text = await self.database.value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    async def load(self, key: str, model: type[Model]) -> Model:
        """The model's defaults, if nothing is stored under the key."""
        return model.model_validate(await self.get(key, {}))

    def put(self, tx: Transaction, key: str, value: Any) -> None:
        """`value` is made of JSON values and pydantic models."""
        text = json.dumps(value, default=lambda model: model.model_dump(mode="json"))
        tx.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, text)

    async def set(self, key: str, value: Any) -> None:
        """Puts a value in a transaction of its own."""
        async with self.transaction() as tx:
            self.put(tx, key, value)

    def clear(self, tx: Transaction) -> None:
        """Removes the instances, the solvers and their results. What the user has told the run stays."""
        for table in ("runs", "library", "lineages", "solvers", "mechanisms", "instance_data", "instances"):
            tx.execute(f"DELETE FROM {table}")
        tx.execute("DELETE FROM meta WHERE key IN ('seed', 'anchors', 'clusters', 'test', 'standings')")

    async def solver(self, name: str) -> Entry:
        """By id, by the start of one, or as `seed` or `best`."""
        if name == "best":
            return (await self.library()).generalist
        return await self.solvers.get(await self.get("seed", name) if name == "seed" else name)

    async def library(self) -> Library:
        slots = await self.solvers.slots()
        if POPULATION not in slots:
            raise InputError(f"The run in {self.folder} has no solver yet. Let `heurforge evolve` go on.")
        best = {slot: await self.solvers.get(members[0].solver) for slot, members in slots.items()}
        anchors = [await self.solvers.get(name) for name in await self.get("anchors", [])]
        return Library(Router(**await self.get("router")), best.pop(POPULATION), best, anchors)


@contextlib.asynccontextmanager
async def open_store(folder: Path, *, create: bool = False) -> AsyncIterator[Store]:
    missing = InputError(f"There is no run in {folder}. `heurforge evolve PROBLEM --run {folder}` starts one.")
    if not create and not (folder / FILENAME).is_file():
        raise missing
    store = Store(await Database.open(folder / FILENAME))
    try:
        if not create and await store.get("problem") is None:
            raise missing
        yield store
    finally:
        await store.database.close()
