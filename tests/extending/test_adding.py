"""A copy of the package gets a strategy and a problem, each as one folder and one line. The reply is scripted."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import heurforge
from tests.support.endpoint import ScriptedEndpoint, in_turn

HERE = Path(__file__).parent
PLAIN = ("--sandbox", "process", "--workers", 1)
EVEN = {"loop": [{"op": "fill", "knobs": {"share": 0.5}}], "stop": {"seconds": 10, "rounds": 1}}


def add(package, folder, after, line):
    shutil.copytree(HERE / folder, package / folder)
    registry = package / "registry.py"
    assert registry.read_text().count(after) == 1
    registry.write_text(registry.read_text().replace(after, f"{after}    {line}\n"))


@pytest.mark.slow
def test_a_new_strategy_and_a_new_problem_work_with_every_command(tmp_path):
    package = shutil.copytree(Path(heurforge.__file__).parent, tmp_path / "copy" / "heurforge")
    add(package / "agents", "climb", "STRATEGIES = {\n", '"climb": "heurforge.agents.climb",')
    add(package / "problems", "halves", "NAMES = (\n", '"halves",')

    def python(*arguments):
        line, env = [sys.executable, *map(str, arguments)], os.environ | {"PYTHONPATH": str(package.parent)}
        done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def command(*arguments):
        return python("-m", "heurforge", *arguments, "--run", "run")

    offline = json.loads(command("evolve", "halves", "--strategy", "climb", "--evaluations", 1, "--json", *PLAIN))
    assert (offline["accepted"], offline["test"]["steps"]) == (1, 1)

    said = command("chat", "-m", "@climber Aim for an even split.", "-m", "/prompt climber")
    assert "Take one step uphill" in said and "- Aim for an even split." in said

    with ScriptedEndpoint(in_turn(f"Idea: half.\n```json\n{json.dumps(EVEN)}\n```")) as server:
        model = ("--model", "scripted", "--base-url", server.url)
        summary = command("evolve", "halves", "--evaluations", 2, *model, *PLAIN)
    assert server.requests[-1]["messages"][0]["content"] in said + "\n"
    assert summary.split()[-3:] == ["steps", "uphill", "2"]

    command("report")
    assert '"population_title":"Highest so far"' in (tmp_path / "run" / "report.html").read_text("utf-8")

    (tmp_path / "numbers.txt").write_text("6 5 4 3 2")
    solved = json.loads(command("solve", "numbers.txt", "--json", *PLAIN))
    command("export", "--out", "export")
    shutil.rmtree(package)
    exported = json.loads(python("-E", "export/solve.py", "numbers.txt"))
    for answer in (solved, exported):
        assert (answer["objective"], answer["solution"]) == (10, [1, 0, 1, 0, 0])
