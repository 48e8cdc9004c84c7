"""Wrote the runs `dash`, `dyca` and `own`. It uses release 0.1.0's internals, so run it in a checkout of that release:

    PYTHONPATH=. python PATH/TO/write_runs.py OUT

Every reply in these runs is scripted or offline.
"""

import asyncio
import contextlib
import itertools
import json
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from heurforge.daemon.chat import previews, steering

import heurforge
from heurforge.daemon.evolve import evolve
from heurforge.store.store import open_store
from tests.support import own, toy
from tests.support.endpoint import Response, ScriptedEndpoint

PLAIN = {"sandbox": "process", "workers": 1}
ANSWERED = 6


def ignore(event):
    pass


def replies():
    """Six good replies, one request that is never answered, and then a solver that is slow to judge."""
    numbers = itertools.count(1)

    def script(request):
        n = next(numbers)
        if n == ANSWERED + 1:
            return Response(delay=600)
        source = toy.MECHANISM.replace("i + reach", f"i + reach + {2 * n}")
        if n > ANSWERED:
            source = source.replace("milliseconds / 1000", "0.05")
        schedule = toy.schedule(reach=2 + n, rounds=3 + n, idle=50 if n > ANSWERED else 0)
        return f"Idea: scripted reply {n}.\n```python\n{source}```\n```json\n{json.dumps(schedule)}\n```"

    return script


async def write_dash(folder):
    """Stopped with two lineages open: one waits for a reply, and the other's candidate is half judged."""
    await toy.create_run(folder)
    half_judged = """SELECT count(*) FROM runs JOIN solvers ON solvers.id = runs.solver
        JOIN candidates ON candidates.id = solvers.candidate JOIN prompts ON prompts.candidate = candidates.id
        WHERE candidates.status = 'pending' AND reply LIKE '%"milliseconds": 50%'"""
    with ScriptedEndpoint(replies()) as server:
        given = PLAIN | {"model": "scripted", "base_url": server.url, "lineages": 2, "evaluations": 10}
        async with open_store(folder) as store:
            await steering.guide(store, "Prefer simple moves.", None)
            for name in previews.EDITABLE:
                await previews.override(store, name, await previews.template(store, name))
            task = asyncio.create_task(evolve(toy.PROBLEM, folder, given, ignore))
            while not task.done() and await store.database.value(half_judged) < 1:
                await asyncio.sleep(0.01)
        assert task.cancel(), task.result()
        await asyncio.gather(task, return_exceptions=True)


async def write_dyca(folder):
    await toy.create_run(folder, strategy="dyca")
    await evolve(toy.PROBLEM, folder, PLAIN | {"lineages": 1, "evaluations": 9}, ignore)


async def write_own(folder):
    await heurforge.evolve_async(own.starter(Path()), folder, evaluations=3, **own.SETTINGS)


def keep(folder, out):
    """One compact file, without the name of the machine that made the solver runs."""
    out.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(folder / "run.sqlite", isolation_level=None)) as connection:
        connection.execute("UPDATE runs SET machine = 'elsewhere'")
        connection.execute("VACUUM")
    shutil.copy(folder / "run.sqlite", out)


def main(out):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, write in {"dash": write_dash, "dyca": write_dyca, "own": write_own}.items():
            asyncio.run(write(Path(name)))
            keep(Path(name), out / name)
        for name in ("pack.py", "pack_seed.py", "pack_example.txt"):
            shutil.copy(name, out / "own")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
