"""A small problem: split numbers into two halves, so that the larger sum is as small as it can be."""

from pathlib import Path

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Distribution, Instance, Problem, Seed


def check(data, solution):
    numbers = data["numbers"]
    if solution.shape != numbers.shape or not np.isin(solution, (0, 1)).all():
        raise Infeasible("each number needs a 0 or a 1")
    return float(max(numbers[solution == 0].sum(), numbers[solution == 1].sum()))


def draw(rng, index):
    return Instance(f"halves-{index}", {"numbers": rng.integers(1, 1000, 20)})


def read(path, options):
    return [Instance(path.stem, {"numbers": np.array(path.read_text().split(), int)})]


SEED = Path(__file__).with_name("seed.py")
PROBLEM = Problem(
    name="halves",
    description="Give each of `numbers` a 0 or a 1. Minimise the larger of the two sums.",
    check=check,
    initial=lambda data: np.zeros(len(data["numbers"]), int),
    size=lambda data: len(data["numbers"]),
    present=lambda instance, solution: solution.astype(int).tolist(),
    read=read,
    bound=lambda data: data["numbers"].sum() / 2,
    distributions={"quick": Distribution(draw, train=4, validation=2, test=4, horizon=lambda size: 10.0)},
    dummies=lambda: [{"numbers": np.array([1, 2, 3])}],
    seed=Seed(str(SEED), SEED.read_text(), {"loop": [{"op": "fill"}], "stop": {"seconds": 10, "rounds": 1}}),
)
