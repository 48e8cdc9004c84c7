"""What a run has spent outlasts every change of format."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from heurforge.daemon.evolve import evolve
from heurforge.daemon.status import status
from heurforge.store.store import FILENAME, open_store
from tests.support import toy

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


@pytest.mark.slow
async def test_a_run_of_format_2_keeps_its_spend_and_a_request_that_a_kill_left_open(tmp_path):
    run = shutil.copytree(HERE / "format-2", tmp_path / "run")
    async with open_store(run) as store:
        state = await status(store)
    figures = [(row["model"], row["tokens_cached"], row["cost"], row["candidates"]) for row in state["models"]]
    assert figures == [("a", 2000, pytest.approx(0.02), 2), ("b", 2000, pytest.approx(0.02), 2)]
    given = {"model": "inbox", "max_tokens": 27_000, "evaluations": 9, "sandbox": "process", "workers": 1}
    assert "--max-tokens" in (await evolve(toy.PROBLEM, run, given, print))["reason"]
