"""Evolves on a folder of skewed files, and compares the result with the shipped library on those held back.

`plates` is TSP: 150 to 250 holes to drill, in straight rows on a 2.54 mm raster.
`town` is CVRP: one town far from its depot, with 40 to 70 orders that each fill a fifth to half of a vehicle.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import heurforge
from heurforge.cli.status import summary


def plate(rng: np.random.Generator) -> list[str]:
    holes, wanted = set[tuple[int, int]](), rng.integers(150, 251)
    while len(holes) < wanted:
        (x, y), length = rng.integers(0, 100, 2), rng.choice([8, 14, 20])
        holes |= {(x + step, y) for step in range(length)}
    rows = [f"{2.54 * x:.2f},{2.54 * y:.2f}" for x, y in rng.permutation(sorted(holes))[:wanted]]
    return ["x,y", *rows]


def town(rng: np.random.Generator) -> list[str]:
    customers = int(rng.integers(40, 71))
    points, demands = rng.normal(0, 10, (customers, 2)), rng.integers(20, 51, customers)
    rows = [f"{x:.2f},{y:.2f},{demand}" for (x, y), demand in zip(points, demands, strict=True)]
    return ["x,y,demand", "-40,0,0", *rows]


FAMILIES = {"plates": ("tsp", plate, 48, None), "town": ("cvrp", town, 96, 100)}
"""The problem, the lines of a file, the number of files, and the vehicle capacity."""


def measure(family: str, seed: int, workers: int | None, *, smoke: bool) -> dict[str, Any]:
    problem, draw, count, capacity = FAMILIES[family]
    with tempfile.TemporaryDirectory() as scratch:
        (files := Path(scratch, "files")).mkdir()
        for index in range(8 if smoke else count):
            (files / f"day-{index:03}.csv").write_text("\n".join(draw(np.random.default_rng([seed, index]))))
        return heurforge.evolve(
            problem,
            Path(scratch, "run"),
            instances=files,
            capacity=capacity,
            seed=seed,
            evaluations=1 if smoke else 30,
            time_limit=0.2 if smoke else None,
            workers=workers,
            sandbox="process",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=FAMILIES, help="only this one")
    parser.add_argument("--smoke", action="store_true", help="8 files and one evaluation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    for family in [options.family] if options.family else FAMILIES:
        state = measure(family, options.seed, options.workers, smoke=options.smoke)
        if options.json:
            print(json.dumps({"family": family} | state))
            continue
        print(f"\n{family}: {summary(state)}")
        for name, scale, unit in (("gap", 100, "points of gap"), ("seconds", 1, "seconds")):
            mean, low, high = (scale * state["test"]["difference"][name][key] for key in ("mean", "low", "high"))
            print(f"Result minus shipped: {mean:+.3f} {unit} (95% interval {low:+.3f} to {high:+.3f}).")


if __name__ == "__main__":
    main()
