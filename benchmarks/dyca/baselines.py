"""The four settings of `--pools` at an equal budget, on a mixture of 80%, 10% and 10% of a task's three families."""

from dataclasses import replace
from typing import Any

from benchmarks.dyca.harness import instances, open_run
from heurforge.agents.dyca.closing_test import examine_portfolio
from heurforge.agents.dyca.strategy import Dyca
from heurforge.evaluation.portfolio import compare_methods
from heurforge.problems.base import Distribution
from heurforge.problems.registry import builtin
from heurforge.settings import POOLS

MIXTURE = (0, 0, 0, 0, 1, 0, 0, 0, 0, 2)
"""Uniform instances are the majority in every task."""


def mixture(source: Distribution, train: int, test: int) -> Distribution:
    """`source` gives its three families in turn, and changes between two sizes after each turn. We take the smaller."""

    def draw(rng: Any, index: int) -> Any:
        return source.draw(rng, 6 * index + MIXTURE[index % len(MIXTURE)])

    return replace(source, draw=draw, train=train, validation=2 * len(MIXTURE), test=test)


async def table(name: str, seeds: list[int], evaluations: int, train: int, test: int) -> list[str]:
    """All runs share their instances, and the methods share each seed's first pool."""
    problem = builtin(name)
    items = instances(problem, mixture(problem.distributions["dyca-quick"], train, test), seeds[0])
    results: dict[str, list[dict[str, Any]]] = {method: [] for method in POOLS}
    for method, runs in results.items():
        for seed in seeds:
            async with open_run(problem, items, pools=method, seed=seed, evaluations=evaluations) as context:
                await Dyca(context).run()
                if not await context.budget.spent():
                    raise SystemExit(f"{name}, {method}, seed {seed} ran out of proposals before its budget.")
                runs.append((await examine_portfolio(context))["choices"])
    lines = []
    for choice in ("single", "best"):
        figures = compare_methods({m: [run[choice]["gaps"] for run in runs] for m, runs in results.items()}, "dyca")
        for method, row in figures.items():
            cells = [_cell(row[measure]) for measure in ("mean", "worst_tenth", "best_tenth")]
            lines.append([name, choice, method, *cells, "" if row["p"] is None else f"{row['p']:.2g}"])
        gains = [f"{_gain(figures, measure):+.1%}" for measure in ("mean", "worst_tenth")]
        lines.append([name, choice, "dyca's gain on the best baseline", *gains, "", ""])
    return [f"| {' | '.join(line)} |" for line in lines]


def _cell(figure: dict[str, Any]) -> str:
    return f"{100 * figure['value']:.2f}" + ("" if figure["reach"] is None else f" ± {100 * figure['reach']:.2f}")


def _gain(figures: dict[str, dict[str, Any]], measure: str) -> float:
    rival = min(row[measure]["value"] for method, row in figures.items() if method != "dyca")
    return float(1 - figures["dyca"][measure]["value"] / rival)
