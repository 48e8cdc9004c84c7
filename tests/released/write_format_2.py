"""Wrote the run `format-2`, from scripted replies:  python -m tests.released.write_format_2 OUT"""

import asyncio
import contextlib
import sqlite3
import sys
import tempfile
from pathlib import Path

from heurforge.daemon.evolve import evolve
from heurforge.llm.types import Usage
from heurforge.store.store import FILENAME, open_store
from tests.support import toy
from tests.support.daemon import proposer
from tests.support.endpoint import Response, ScriptedEndpoint, delta, ending


async def write(folder):
    """Two models with two replies each, and a request that a kill left open."""
    propose, prices = proposer(), {"a": [2, 10, 1], "b": [1, 1]}
    counts = ending((3000, 500), prompt_tokens_details={"cached_tokens": 1000})
    with ScriptedEndpoint(lambda request: Response(events=[delta(propose(request)), *counts])) as server:
        given = {"model": ["a", "b"], "base_url": server.url, "prices": prices, "evaluations": 4, "lineages": 4}
        await evolve(toy.PROBLEM, await toy.create_run(folder), given | {"sandbox": "process", "workers": 1}, print)
    async with open_store(folder) as store:
        charge = await store.charges.open("b", None, Usage(5000, 128_000), prices["b"], float("inf"))
        await store.charges.update(charge, Usage(5000, 8000, estimated=True), prices["b"], settled=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(write(Path(scratch)))
        with contextlib.closing(sqlite3.connect(Path(scratch) / FILENAME)) as connection:
            connection.execute("VACUUM INTO ?", [str(Path(sys.argv[1]) / FILENAME)])
