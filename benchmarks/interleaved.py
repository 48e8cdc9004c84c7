"""What some of a run's solvers are worth on public files. They take turns in random order on one core.

Each interval is over the instances, whose seeds are averaged first. The first solver is the one to compare with.
"""

import argparse
import asyncio
import functools
import json
import random
from pathlib import Path
from statistics import fmean

from heurforge.cli.common import table, warn
from heurforge.evaluation.estimates import Estimate
from heurforge.evaluation.evaluator import together
from heurforge.evaluation.load import CleanRuns
from heurforge.library.retriever import Retriever
from heurforge.problems.base import Instance, ReadOptions
from heurforge.problems.folders import BEST_KNOWN, instance_files, read_files
from heurforge.problems.known import read_best_known
from heurforge.sandbox.base import Job
from heurforge.sandbox.executors import open_executor
from heurforge.store.store import open_store

Gaps = dict[str, dict[str, float]]
"""By solver and by instance."""


async def measure(run: Path, folder: Path, names: list[str], seconds: float, seeds: int, workers: int) -> Gaps:
    """A run that fails counts with the gap of the problem's initial solution."""
    async with open_store(run) as store:
        retriever = await Retriever.of_store(store)
        solvers = {name: (await store.solver(name)).solver for name in names}
    problem, known = retriever.problem, read_best_known(folder / BEST_KNOWN)
    assert problem.read
    instances = read_files(problem.read, instance_files(folder), ReadOptions())

    async def announce(kind: str, text: str) -> None:
        warn(text)

    async with open_executor(problem, retriever.dummies, trusted=False, notify=warn, workers=workers) as executor:
        clean = CleanRuns(functools.partial(executor.run, same_core=True), announce)
        room = asyncio.Semaphore(workers + 1)

        async def gaps_on(instance: Instance) -> dict[str, float]:
            initial, best = problem.check(instance.data, problem.initial(instance.data)), known[instance.name]
            found: dict[str, list[float]] = {name: [] for name in names}
            for seed in range(seeds):
                order = random.Random(f"{instance.name} {seed}").sample(names, len(names))
                async with room:
                    results = await clean.run([Job(solvers[name], instance, seed, seconds) for name in order])
                for name, result in zip(order, results, strict=True):
                    if not result.ok:
                        warn(f"{name} failed on {instance.name}: {result.status}")
                    found[name].append(problem.sign * ((result.objective if result.ok else initial) - best) / abs(best))
            return {name: fmean(gaps) for name, gaps in found.items()}

        rows = await together(map(gaps_on, instances))
    return {name: {i.name: row[name] for i, row in zip(instances, rows, strict=True)} for name in names}


def summary(gaps: Gaps, prefix: str) -> str:
    kept = {name: [gap for file, gap in by_file.items() if file.startswith(prefix)] for name, by_file in gaps.items()}
    first = next(iter(kept.values()))
    lines = [[f"{len(first)} files {prefix}*", "mean gap", "ratio", "difference in points, 95%"]]
    for name, own in kept.items():
        change = Estimate.of([100 * (after - before) for before, after in zip(first, own, strict=True)])
        ratio = fmean(own) / fmean(first)
        lines.append([name, f"{fmean(own):.3%}", f"{ratio:.2f}", f"{change.mean:+.3f} ± {change.reach(0.025):.3f}"])
    return table(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.interleaved", description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("folder", type=Path, help=f"instance files, with a {BEST_KNOWN}")
    parser.add_argument("names", nargs="+", metavar="SOLVER", help="an id, seed or best")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--family", action="append", default=[], help="also sum up the files whose names start so")
    parser.add_argument("--out", type=Path, help="a JSON file for the gap of each solver on each instance")
    options = vars(parser.parse_args())
    families, out = options.pop("family"), options.pop("out")
    measured = asyncio.run(measure(**options))
    if out:
        out.write_text(json.dumps(measured, indent=1) + "\n")
    print("\n\n".join(summary(measured, prefix) for prefix in ["", *families]))
