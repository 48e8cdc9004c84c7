"""Whether other work on the cores can change a run's result.

The solvers count in a loop until their time is nearly up, and the objective falls with the count, so any lost time
shows. They offer only at the end, so lost time can also make them miss the deadline. Three scripted replies do 30%
less, 40% more and 30% less work than the seed. Meanwhile busy processes come and go at random moments.
"""

import argparse
import asyncio
import contextlib
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from heurforge.cli.common import table
from heurforge.daemon.evolve import evolve
from heurforge.problems.loading import load_problem
from tests.support.endpoint import ScriptedEndpoint, in_turn

PROBLEM = """
import numpy as np
from heurforge import Integers

DESCRIPTION = "Count as far as you can, whatever `key` is. The objective falls with the count, and is minimised."
SEED, TIME_LIMIT, INSTANCES = "seed.py", 0.1, (12, 6, 2)
generate = lambda rng: {"key": int(rng.integers(10**9))}
domain = lambda instance: Integers((1,), 0, 10**9)
initial = lambda instance: np.zeros(1, int)
check = lambda instance, count: 1 + 100 / (1 + int(count[0]))
bound = lambda instance: 1
profile = lambda instance: {"one": 1}
"""
MECHANISM = """
import numpy as np
from numba import njit
from heurforge.solvers.contract import operator

@njit
def work(x):
    for _ in range({steps}):
        x = np.sqrt(x + 1.0)
    return x

@operator()
def setup(state):
    count, end = 0, min(state.budget, 0.1) - 0.006
    while work(1.0) and state.elapsed() < end:
        count += 1
    state.offer(np.array([count]), -count)
"""
SEED_STEPS, REPLY_STEPS = 14_000, (20_000, 10_000, 20_001)
LONGEST_BURST, LONGEST_LULL = 6.0, 12.0


async def disturb(rng: random.Random) -> None:
    """Half of the trials start under load. A burst has from one busy process to three for each core."""
    await asyncio.sleep(rng.choice([0, rng.uniform(0, LONGEST_LULL)]))
    while True:
        with contextlib.ExitStack() as stack:
            for _ in range(rng.randint(1, 3 * (os.cpu_count() or 1))):
                process = stack.enter_context(subprocess.Popen([sys.executable, "-Sc", "while True: pass"]))
                stack.callback(process.kill)
            await asyncio.sleep(rng.uniform(0.2, LONGEST_BURST))
        await asyncio.sleep(rng.uniform(0.2, LONGEST_LULL))


async def trial(folder: Path, seed: int) -> list[str]:
    (folder / "counting.py").write_text(PROBLEM)
    (folder / "seed.py").write_text(MECHANISM.format(steps=SEED_STEPS))
    replies = [f"```python\n{MECHANISM.format(steps=steps)}```" for steps in REPLY_STEPS]
    events: list[dict[str, str]] = []
    load = asyncio.create_task(disturb(random.Random(seed)))
    try:
        with ScriptedEndpoint(in_turn(*replies)) as server:
            given = {"model": "scripted", "base_url": server.url, "evaluations": 3, "lineages": 1, "seed": seed}
            given |= {"without": ["mcl", "ssl-1", "ssl-2"], "goal": "quality"}
            state = await evolve(load_problem(folder / "counting.py"), folder / "run", given, events.append)
    finally:
        load.cancel()
        await asyncio.gather(load, return_exceptions=True)
    accepted = [event["text"].split()[0].rstrip(",") for event in events if event["kind"] == "accepted"]
    busy = sum(event["kind"] == "busy" for event in events)
    figures = (seed, ", ".join(accepted), state["failed"], len(server.requests) - 3, state["disturbed"], busy)
    return list(map(str, figures))


async def main(trials: int) -> None:
    rows = [["trial", "accepted (#2 is the better)", "failed", "repairs", "runs made again", "busy events"]]
    for seed in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(await trial(Path(folder), seed))
    print(table(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.load", description=__doc__)
    parser.add_argument("--trials", type=int, default=6)
    asyncio.run(main(**vars(parser.parse_args())))
