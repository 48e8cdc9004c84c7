"""The commands in the manual: all are parsed, and those in code blocks are run, with small budgets."""

import contextlib
import importlib.util
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer.main

from heurforge.cli.main import app
from tests.support.daemon import COMMAND, status, until
from tests.support.endpoint import ScriptedEndpoint

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
del PAGES["commands.md"]  # it is generated from the command line
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)

# A command that holds one of these words is only parsed.
NOT_RUN = {
    "--scheduler": "needs a cluster; tests/daemon/test_cluster_run.py runs one on loopback",
    "--model-command": "needs a model's own program",
    "--model-url": "needs a second server, at the address that it names",
    "inbox": "needs a prompt that waits; tests/cli/test_commands.py answers one",
    "doctor": "its result depends on the machine; tests/sandbox/test_conformance.py runs its checks",
}
PLAIN = ("--sandbox", "process", "--workers", "1")
SMALL_RUN = ("--evaluations", "2", "--time-limit", "0.3", "--blocks", "2", *PLAIN)
# Appended to a command. Of a flag that is given twice, the last value counts.
SMALLER = {"evolve": SMALL_RUN, "study": SMALL_RUN, "solve": PLAIN, "bench": PLAIN, "compare": PLAIN}
FEW_TOURS = ("--instances", "few-tours")  # in place of some 200 generated ones, each with a reference run


def shell_lines(text):
    for language, block in CODE_BLOCK.findall(text):
        if language in ("sh", ""):
            yield from block.replace("\\\n", " ").splitlines()


def commands_in_blocks(text):
    lines = [line for line in shell_lines(text) if line.startswith(("heurforge ", "python solver/"))]
    return [shlex.split(line, comments=True) for line in lines]


def commands_in_prose(text):
    spans = re.findall(r"`([^`]+)`", CODE_BLOCK.sub("", text))
    return [shlex.split(span) for span in spans if span.startswith("heurforge ")]


def parse(words):
    """Raises if there is no such command or flag, or if a flag lacks its value."""
    command, words = typer.main.get_command(app), words[1:]
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    command.make_parser(command.context_class(command)).parse_args(list(words))
    if command.name == "study" and "--" in words:
        parse(["heurforge", "evolve", *words[words.index("--") + 1 :]])


@pytest.mark.parametrize("page", PAGES)
def test_every_command_parses(page):
    for words in commands_in_blocks(PAGES[page]) + commands_in_prose(PAGES[page]):
        if words[0] == "heurforge":
            parse(words)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("heurforge evolv tsp", "evolv"),
        ("heurforge solve a.tsp --timelimit 5", "--timelimit"),
        ("heurforge inbox next --run", "--run"),
        ("heurforge study tsp --out a -- --evaluation 4", "--evaluation"),
    ],
)
def test_a_wrong_command_does_not_parse(line, fault):
    with pytest.raises(Exception, match=fault):
        parse(line.split())


def test_every_make_target_and_benchmark_exists():
    text = "\n".join(PAGES.values())
    targets = set(re.findall(r"(?:^|`)make ([a-z-]+)(?=`| +#|$)", text, re.M))
    assert targets and targets <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.M))
    modules = set(re.findall(r"python -m (benchmarks[\w.]*\w)", text))
    assert modules and [name for name in modules if not importlib.util.find_spec(name)] == []


def write_deliveries(path, seed):
    rng = np.random.default_rng(seed)
    lines = ["TYPE : CVRP", "DIMENSION : 12", "EDGE_WEIGHT_TYPE : EUC_2D", "CAPACITY : 30", "NODE_COORD_SECTION"]
    lines += [f"{node} {x} {y}" for node, (x, y) in enumerate(rng.integers(1000, size=(12, 2)), 1)]
    lines += ["DEMAND_SECTION", "1 0"]
    lines += [f"{node} {demand}" for node, demand in enumerate(rng.integers(1, 15, 11), 2)]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([*lines, "DEPOT_SECTION", "1", "-1", "EOF", ""]))


def write_files(folder):
    """The files that the manual takes its reader to have."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples" / "instances" / "cities.tsp", folder)
    write_deliveries(folder / "today.vrp", 0)
    for day in range(1, 9):
        write_deliveries(folder / "last-month" / f"{day}.vrp", day)
        write_deliveries(folder / "this-month" / f"{day}.vrp", 100 + day)
    (folder / "few-tours").mkdir()
    for number, points in enumerate(np.random.default_rng(0).integers(1000, size=(8, 20, 2))):
        np.savetxt(folder / "few-tours" / f"{number}.csv", points, "%d", ",", header="x,y", comments="")
    (folder / "FOLDER").mkdir()
    (folder / "FOLDER" / "rectangle.csv").write_text("x,y\n0,0\n4,3\n0,3\n4,0\n")
    (folder / "best-known.csv").write_text("name,value\nrectangle,14\n")


def scripted_model():
    """Replies with the prompt's own mechanism and a new constant."""
    numbers = itertools.count()

    def script(request):
        blocks = [block for _, block in CODE_BLOCK.findall(request["messages"][0]["content"]) if "def setup" in block]
        return f"Idea: scripted.\n```python\n{max(blocks, key=len, default='')}\nREVISION = {next(numbers)}\n```"

    return script


class Reader:
    """Types a page's commands, one after another, in one folder."""

    def __init__(self, folder, url, cleanup):
        self.folder, self.url, self.cleanup = folder, url, cleanup
        self.environment = os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "scripted", "PYTHONPATH": str(ROOT)}

    def type(self, words):
        if words[0] == "python":
            self.run([sys.executable, "-E", *words[1:]])
            return
        name, words = words[1], [self.url if word == "URL" else word for word in words[1:]]
        output = None
        if ">" in words:
            *words, _, output = words
        run = self.folder / words[words.index("--run") + 1] if "--run" in words else None
        if run and name != "evolve" and not run.exists():
            self.make_earlier_run(run)
        if "--detach" in words:
            self.cleanup.callback(self.run, [*COMMAND, "stop", "--run", run])
        if name == "dashboard":
            self.open_dashboard(words)
            return
        words += SMALLER.get(name, ())
        if words[:2] in (["evolve", "tsp"], ["study", "tsp"]) and "--instances" not in words:
            words += FEW_TOURS
        printed = self.run([*COMMAND, *words])
        if output:
            (self.folder / output).write_text(printed)
        if "--detach" in words:
            until(lambda: status(run)["state"] != "running", 600)
            assert status(run)["state"] == "finished"

    def make_earlier_run(self, run):
        """For a page that uses a run without making it."""
        if run.name == "depot":
            self.type(["heurforge", "evolve", "cvrp", "--instances", "last-month", "--run", str(run)])
        else:
            shutil.copytree(ROOT / "tests" / "released" / "dash", run)

    def open_dashboard(self, words):
        with subprocess.Popen([*COMMAND, *words], cwd=self.folder, env=self.environment, stdout=subprocess.PIPE) as it:
            try:
                assert it.stdout.readline().startswith(b"http://127.0.0.1:")
            finally:
                it.terminate()

    def run(self, line):
        done = subprocess.run(
            line, cwd=self.folder, env=self.environment, input="", capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        return done.stdout


def runnable(page):
    return [words for words in commands_in_blocks(PAGES[page]) if not NOT_RUN.keys() & set(words)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_a_pages_commands_run(page, tmp_path):
    write_files(tmp_path)
    with ScriptedEndpoint(scripted_model()) as server, contextlib.ExitStack() as cleanup:
        reader = Reader(tmp_path, server.url, cleanup)
        for words in runnable(page):
            reader.type(words)
