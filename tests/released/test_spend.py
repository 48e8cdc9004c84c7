"""What a run has spent outlasts every change of format."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from heurforge.daemon.status import status
from heurforge.store.store import FILENAME, open_store

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("prices", "cost"), [('{"other": [9, 9], "scripted": [2, 10.5]}', pytest.approx(0.054891)), ("{}", None)]
)
async def test_a_run_of_format_1_keeps_its_spend(tmp_path, prices, cost):
    run = shutil.copytree(HERE / "dash", tmp_path / "run")
    with contextlib.closing(sqlite3.connect(run / FILENAME, isolation_level=None)) as connection:
        sql = "UPDATE meta SET value = json_set(value, '$.prices', json(?)) WHERE key = 'settings'"
        connection.execute(sql, [prices])
    async with open_store(run) as store:
        state = await status(store)
    assert (state["tokens"], state["cost"], state["models"][0]["tokens_out"]) == (18_206, cost, 2174)
