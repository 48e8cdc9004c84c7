import shutil
import sqlite3

import pytest

from heurforge.errors import InputError
from heurforge.store import database
from heurforge.store.database import StoreError
from heurforge.store.store import FILENAME, open_store
from tests.support import toy


@pytest.fixture
async def folder(tmp_path):
    return await toy.create_run(tmp_path / "run")


async def test_a_moved_run_opens_whole(folder, tmp_path):
    async with open_store(shutil.move(folder, tmp_path / "else where?")) as store:
        assert (await store.solver("best")).solver.mechanism == toy.MECHANISM
        row = (await store.instances.rows())[1]
        assert len((await store.instances.load(1)).data["coords"]) == row.size


async def test_a_write_happens_whole_or_not_at_all(folder):
    async with open_store(folder) as store:
        with pytest.raises(sqlite3.IntegrityError):
            async with store.transaction() as tx:
                store.put(tx, "half", 1)
                tx.execute("INSERT INTO instance_data VALUES (999, x'00')")
        assert await store.get("half") is None


async def test_a_block_that_raises_writes_nothing_and_one_that_has_ended_takes_no_more(folder):
    async with open_store(folder) as store:
        with pytest.raises(KeyError):
            async with store.transaction() as tx:
                store.put(tx, "dropped", 1)
                raise KeyError
        async with store.transaction() as tx:
            store.put(tx, "kept", 1)
        with pytest.raises(RuntimeError, match="would be lost"):
            store.put(tx, "late", 1)
        assert [await store.get(key) for key in ("dropped", "kept", "late")] == [None, 1, None]


async def test_a_prompt_takes_one_reply_and_is_billed_once(folder):
    async with open_store(folder) as store:
        candidate = await store.candidates.create("discoverer", None, None)
        prompt = await store.prompts.create(candidate.id, 0, "discoverer", "inbox", "text", [])
        await store.inbox.answer(prompt.id, "first", None)
        with pytest.raises(InputError, match="not waiting"):
            await store.inbox.answer(prompt.id, "second", None)
        assert (await store.prompts.get(prompt.id)).reply == "first"
        assert [(used.tokens_in, used.tokens_out) for used in await store.charges.by_model()] == [(2, 2)]


async def test_a_migration_applies_whole_or_leaves_the_run_as_it_was(folder, monkeypatch):
    released = database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", [*released, "CREATE TABLE extra (x); SELECT * FROM missing"])
    with pytest.raises(StoreError, match="missing"):
        await open_store(folder).__aenter__()
    monkeypatch.setattr(database, "MIGRATIONS", [*released, "CREATE TABLE extra (x)"])
    async with open_store(folder) as store:
        assert await store.database.read("SELECT * FROM extra") == [] and await store.get("seed") == toy.SEED.id
    monkeypatch.setattr(database, "MIGRATIONS", released)
    with pytest.raises(StoreError, match="newer heurforge"):
        await open_store(folder).__aenter__()


async def test_what_is_not_a_run_is_named(tmp_path):
    with pytest.raises(InputError, match="no run in"):
        await open_store(tmp_path).__aenter__()
    (tmp_path / FILENAME).write_text("not a database" * 100)
    with pytest.raises(StoreError, match="not a database"):
        await open_store(tmp_path).__aenter__()
