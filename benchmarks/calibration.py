"""How often the acceptance rules pass candidates whose true worth is known.

The parent is the ILS backbone with few rounds. Each trial draws a fresh batch of the `quick` preset's size, runs five
solvers on it in a sandbox, and gives both rules the same runs. The paired rule may drop a candidate early.
"""

import argparse
import asyncio
from collections import Counter
from statistics import fmean

import numpy as np

from heurforge.cli.common import table, warn
from heurforge.daemon import dataset
from heurforge.evaluation.acceptance import PairedRule, PaperRule, Rule
from heurforge.evaluation.evaluator import lowers_reference, together
from heurforge.evaluation.grouping import by_group, fit_router, stratified_batch
from heurforge.evaluation.scores import Pair, Score
from heurforge.problems.registry import builtin
from heurforge.sandbox.base import Job
from heurforge.sandbox.executors import open_executor
from heurforge.settings import Settings
from heurforge.solvers.seeds import STRONG, backbone
from heurforge.solvers.solver import Solver
from heurforge.store.runs import Case

ROUNDS, HALVING_ROUNDS = 100, 300
IDLE = "\n\n@operator()\ndef idle(state):\n    __import__('time').sleep(0.003)\n"
CANDIDATES = {  # the parent, the candidate, the layer that judges, and the target for the paired rule
    "the same solver, another seed": ("base", "reseeded", "mdl", "at most 5%"),
    "half the gap, another seed": ("base", "longer", "mdl", "at least 85%"),
    "a refactor": ("base", "renamed", "mcl", "at least 90%"),
    "idle time cut": ("idling", "base", "ssl-1", "at least 90%"),
}


def solvers() -> dict[str, tuple[Solver, int]]:
    """Each with what it adds to a case's seed."""
    ils = backbone("tsp", "ils")
    source, schedule = ils.mechanism + IDLE, ils.schedule | {"stop": {"seconds": 1, "rounds": ROUNDS}}
    return {
        "base": (Solver(source, schedule), 0),
        "reseeded": (Solver(source, schedule), 1),
        "longer": (Solver(source, schedule | {"stop": {"seconds": 1, "rounds": HALVING_ROUNDS}}), 2),
        "renamed": (Solver(source.replace("awake", "active"), schedule), 0),
        "idling": (Solver(source, schedule | {"start": [*schedule["start"], {"op": "idle"}]}), 0),
    }


def accepts(rule: Rule, pairs: list[Pair], block: int) -> bool:
    dropped = any(rule.give_up(pairs[:count], len(pairs)) for count in range(block, len(pairs), block))
    return not dropped and rule.judge(pairs).accepted


async def measure(trials: int, seed: int, workers: int) -> str:
    problem, settings, field = builtin("tsp"), Settings(seed=seed), solvers()
    items = {row.id: (row, instance) for row, instance in dataset.generate(problem, settings) if row.split == "train"}
    rows = [row for row, _ in items.values()]
    router = fit_router([row.profile for row in rows], settings.groups, seed)
    for row in rows:
        row.grp = router.nearest(row.profile)[0]
    groups, strong = by_group(rows, "train"), backbone("tsp", STRONG)
    assert problem.dummies
    async with open_executor(problem, problem.dummies(), trusted=True, notify=warn, workers=workers) as executor:
        jobs = [Job(strong, instance, 0, 0.2, exhaust=True) for _, instance in items.values()]
        for row, result in zip(rows, await executor.run(jobs), strict=True):
            lowers_reference(row, result, problem.sign)

        async def run(case: Case) -> dict[str, Score]:
            row, instance = items[case.instance]
            results = await executor.run([Job(s, instance, case.seed + k, row.horizon) for s, k in field.values()])
            return {name: Score(result, row, problem.sign) for name, result in zip(field, results, strict=True)}

        passed, seen = Counter[tuple[str, type]](), []
        for trial in range(trials):
            cases = stratified_batch(groups, settings.blocks, np.random.default_rng([seed, trial]))
            seen += (batch := await together(run(case) for case in cases))
            for name, (parent, child, layer, _) in CANDIDATES.items():
                for rule in (PairedRule(layer), PaperRule(layer)):
                    passed[name, type(rule)] += accepts(rule, [(s[parent], s[child]) for s in batch], len(groups))
    lines = [["candidate", "gap / parent's", "time / parent's", "paired", "paper", "target"]]
    for name, (parent, child, _, target) in CANDIDATES.items():
        ratios = [
            fmean(getattr(s[child], key) for s in seen) / fmean(getattr(s[parent], key) for s in seen)
            for key in ("gap", "seconds")
        ]
        rates = [f"{passed[name, kind]} of {trials}" for kind in (PairedRule, PaperRule)]
        lines.append([name, *(f"{ratio:.2f}" for ratio in ratios), *rates, target])
    return table(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    print(asyncio.run(measure(**vars(parser.parse_args()))))
