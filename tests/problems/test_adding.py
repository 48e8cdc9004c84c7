"""A new problem is one folder and one line in the registry. This adds one to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import heurforge

DEFINITION = """\
from pathlib import Path

import numpy as np

from heurforge.problems import generation
from heurforge.problems.base import Detection, Instance, Problem, Seed
from heurforge.problems.checks import whole_numbers
from heurforge.problems.files.source import Source
from heurforge.problems.files.words import Words


def draw(rng, n):
    return {"loads": rng.uniform(1, 9, n)}


def check(data, sides):
    sides = whole_numbers(sides, below=2, length=len(data["loads"]))
    return float(np.bincount(sides, data["loads"]).max())


def read(path, options):
    words = Words(Source(path, options.encoding))
    words.rest_of_line("the title")
    return [Instance(path.stem, {"loads": words.numbers(words.left, "the loads").values})]


SEED = Path(__file__).with_name("seed.py")
SIZES = generation.between(8, 12)
PROBLEM = Problem(
    name="halves",
    description="Put each of `loads` on side 0 or 1. Minimise the heavier side.",
    check=check,
    initial=lambda data: np.zeros(len(data["loads"]), int),
    size=lambda data: len(data["loads"]),
    present=lambda instance, sides: sides.tolist(),
    read=read,
    detection=Detection(lambda source: source.first_lines(1) == ["HALVES"]),
    writers={".sides": lambda instance, sides, objective: "".join("LR"[side] for side in sides)},
    profile=lambda data: {"count": float(len(data["loads"]))},
    distributions={"quick": generation.distribution({"uniform": draw}, SIZES, (8, 4, 4), generation.seconds(0.5))},
    dummies=lambda: [draw(generation.dummy_rng(), 5)],
    fixed_types=True,
    seed=Seed(str(SEED), SEED.read_text(), {"loop": [{"op": "guess"}], "stop": {"seconds": 5, "rounds": 3}}),
)
"""
SEED = """\
import numpy as np

from heurforge.solvers.contract import operator


@operator()
def setup(state):
    pass


@operator(tries=(30, 90))
def guess(state, tries=40):
    for sides in state.rng.integers(2, size=(tries, state.size)):
        state.offer(sides, np.bincount(sides, state.instance["loads"]).max())
"""


@pytest.mark.slow
def test_a_new_problem_evolves_solves_writes_and_exports(tmp_path):
    problems = shutil.copytree(Path(heurforge.__file__).parent, tmp_path / "copy" / "heurforge") / "problems"
    (problems / "halves").mkdir()
    (problems / "halves" / "__init__.py").write_text(DEFINITION)
    (problems / "halves" / "seed.py").write_text(SEED)
    registry = problems / "registry.py"
    registry.write_text(registry.read_text().replace('    "lander",\n', '    "lander",\n    "halves",\n'))
    (tmp_path / "loads.txt").write_text("HALVES\n3 1 2\n")

    def python(line):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "copy")}
        done = subprocess.run(
            [sys.executable, *line.split()], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "halves" in python("-m heurforge evolve --help")
    assert json.loads(python("-m heurforge solve loads.txt --json"))["objective"] == 3
    python("-m heurforge evolve halves --run run --evaluations 2 --groups 2 --blocks 2 --sandbox process --workers 1")
    python("-m heurforge solve loads.txt --run run --out a.sides --out a.csv --out a.json")
    assert (tmp_path / "a.sides").read_text() in ("LRR", "RLL")
    assert json.loads((tmp_path / "a.json").read_text())["objective"] == 3
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 4
    python("-m heurforge export --run run --out exported")
    shutil.rmtree(tmp_path / "copy")
    assert json.loads(python("exported/solve.py loads.txt"))["objective"] == 3
