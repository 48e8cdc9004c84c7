"""Runs to look at and steer. Their model is scripted, and puts markup and terminal codes wherever it can."""

import asyncio
import functools
import itertools
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from heurforge.api.evolving import start as evolve
from tests.support import toy
from tests.support.endpoint import ScriptedEndpoint

MARKUP = "</script><img src=x onerror=document.title=1><script>document.title=1</script><!-- $style {{ 6 * 7 }}"
ESCAPE = "\x1b]0;retitled\x07\x1b[2J[bold]x[/bold]"
QUICK = {"sandbox": "process", "workers": 1, "lineages": 1, "model": "scripted"}
_SCRATCH = tempfile.TemporaryDirectory()


def proposer(varied=False):
    """With `varied`, the mechanisms also behave differently."""
    numbers = itertools.count(1)

    def script(request):
        n = next(numbers)
        source = toy.MECHANISM.replace("return 0", f"return {n}, {MARKUP!r}")
        source = source.replace("i + reach", f"i + reach + {(2 + n) * varied}")
        schedule = json.dumps(toy.schedule(reach=min(30, 7 * n), rounds=3 + n))
        return f"Idea: reply {n} {MARKUP}{ESCAPE}\n```python\n{source}```\n```json\n{schedule}\n```"

    return script


def finished_run(folder, strategy="dash"):
    """A copy of a run that is made once."""
    return Path(shutil.copytree(_original(strategy), folder))


@functools.cache
def _original(strategy):
    async def make():
        folder = await toy.create_run(Path(_SCRATCH.name) / strategy, strategy=strategy)
        with ScriptedEndpoint(proposer(varied=strategy == "dyca")) as server:
            given = QUICK | {"base_url": server.url, "evaluations": 4 if strategy == "dash" else 7}
            await evolve(toy.PROBLEM, folder, given, lambda event: None)
        return folder

    with ThreadPoolExecutor() as thread:  # the caller may be inside an event loop
        return thread.submit(asyncio.run, make()).result()
