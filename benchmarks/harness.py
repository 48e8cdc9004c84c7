"""What the machinery costs: overhead per run, compilation, idle executors, and the start-up of commands."""

import argparse
import asyncio
import contextlib
import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from heurforge.cli.common import warn
from heurforge.daemon.evolve import evolve
from heurforge.problems.registry import builtin
from heurforge.sandbox.base import Job
from heurforge.sandbox.executors import open_executor
from heurforge.solvers.seeds import backbone
from heurforge.solvers.solver import Solver
from heurforge.store.store import open_store
from tests.support.endpoint import Response, ScriptedEndpoint, completion

TSP, GLS = builtin("tsp"), backbone("tsp", "gls")
CITIES = str(Path(__file__).parents[1] / "examples" / "instances" / "cities.tsp")
RUNS, LATENCY = 200, 10


async def overhead(sandbox: str) -> None:
    """Wall time outside the solver's clock. Each run has a schedule of its own."""
    assert TSP.dummies
    instances = [TSP.distributions["quick"].draw(np.random.default_rng(k), k) for k in range(RUNS)]
    schedules = [GLS.schedule | {"stop": {"seconds": 1 + k, "rounds": 10}} for k in range(RUNS)]
    jobs = [Job(Solver(GLS.mechanism, s), i, 0, 5.0) for s, i in zip(schedules, instances, strict=True)]
    async with open_executor(TSP, TSP.dummies(), trusted=True, notify=warn, sandbox=sandbox, workers=1) as executor:
        began = time.perf_counter()
        await executor.run(jobs[:1])
        first, costs = time.perf_counter() - began, []
        for job in jobs[1:]:
            began = time.perf_counter()
            (result,) = await executor.run([job])
            assert result.ok, result.error
            costs.append(1000 * (time.perf_counter() - began - result.seconds))
        print(
            f"{sandbox}: overhead {np.mean(costs):.1f} ms a run (95th percentile {np.percentile(costs, 95):.1f} ms); "
            f"the first run took {first:.1f} s; {executor.workers()[0].compilations} compilation for {RUNS} schedules"
        )


async def busy(folder: Path, seconds: float) -> None:
    """A scripted endpoint answers each prompt late, with a small valid change."""
    numbers = itertools.count(1)

    def script(request: dict[str, Any]) -> Response:
        number = next(numbers)
        if "SEARCH" in request["messages"][0]["content"]:
            text = f"```python\n{GLS.mechanism}\nREVISION = {number}\n```"
        else:
            text = f"```json\n{json.dumps(GLS.schedule | {'stop': {'seconds': 10, 'rounds': 1000 - number}})}\n```"
        return completion(text, delay=LATENCY)

    async def sample() -> tuple[float, float]:
        async with open_store(folder) as store:
            live = await store.get("live")
        return live["seconds"], float(np.mean([worker["busy_seconds"] for worker in live["workers"]]))

    with ScriptedEndpoint(script) as server:
        given, up = {"model": "scripted", "base_url": server.url, "forever": True}, asyncio.Event()
        run = asyncio.create_task(evolve(TSP, folder, given, lambda event: None, on_up=up.set))
        await asyncio.wait([run, asyncio.create_task(up.wait())], return_when=asyncio.FIRST_COMPLETED)
        start = await sample()
        await asyncio.wait([run], timeout=seconds)
        end = await sample()
        run.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await run
    share = (end[1] - start[1]) / (end[0] - start[0])
    print(f"executors {share:.1%} busy for {seconds:g} s, over {len(server.requests)} prompts at {LATENCY} s a reply")


def whole_process(name: str, *arguments: str) -> None:
    times = []
    for _ in range(9):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    print(f"{name}: {median(times):.2f} s as a whole process (median of {len(times)})")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.harness", description=__doc__)
    parser.add_argument("--sandboxes", nargs="*", default=["process", "bubblewrap", "docker"])
    parser.add_argument("--seconds", type=float, default=120, help="how long to watch the executors")
    arguments = parser.parse_args()
    for sandbox in arguments.sandboxes:
        asyncio.run(overhead(sandbox))
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(busy(Path(folder), arguments.seconds))
        whole_process("python -c 'import numpy'", "-c", "import numpy")
        whole_process("retrieve", "-m", "heurforge", "retrieve", "--profile", CITIES, "--run", folder)
    whole_process("solve, 100 nodes", "-m", "heurforge", "solve", CITIES)


if __name__ == "__main__":
    main()
