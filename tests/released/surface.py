"""Describes what programs can rely on, as a list of facts. A later version may add facts, and must lose none.

surface.json is this script's output under release 0.1.0. To describe a release, run this in a checkout of it:

    PYTHONPATH=. python PATH/TO/surface.py > surface.json
"""

import contextlib
import dataclasses
import importlib
import inspect
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import typer.main

import heurforge
from heurforge.cli.main import app

HERE = Path(__file__).parent
COMMAND = (sys.executable, "-m", "heurforge")
PLAIN = ("--sandbox", "process", "--workers", "1")
DOCUMENTED = (
    "heurforge.daemon.api.address.find",
    "heurforge.evaluation.portfolio.compare_methods",
    "heurforge.problems.known.score_file",
    "heurforge.solvers.contract.operator",
)
KERNELS = ("geometry", "tsp", "cvrp", "mkp", "bpp")
POINTS = "name,x,y\na,0,0\nb,4,3\nc,0,3\nd,4,0\ne,2,5\n"


def commands(command=None, path="heurforge"):
    command = command or typer.main.get_command(app)
    yield path
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    yield f"{path} needs {sum(argument.required for argument in arguments)} arguments"
    for position in range(len(arguments)):
        yield f"{path} takes an argument at position {position}"
    for option in command.params:
        if option in arguments or option.hidden:
            continue
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{path} {flag}" if option.is_flag else f"{path} {flag} VALUE"
            if option.multiple:
                yield f"{path} {flag} may be repeated"
            if not option.required:
                yield f"{path} {flag} may be left out"
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    yield f"{name} is a coroutine function" if inspect.iscoroutinefunction(function) else f"{name} can be called"
    yield f"{name} needs {sum(p.default is p.empty for p in positional)} arguments"
    for position, parameter in enumerate(positional):
        yield f"{name} takes {parameter.name} at position {position}"
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            yield f"{name} takes further keywords"
        elif parameter.default is not parameter.empty:
            yield f"{name} takes {parameter.name}={parameter.default!r}"


def python():
    for path in (*DOCUMENTED, *(f"heurforge.{name}" for name in heurforge.__all__)):
        module, _, name = path.rpartition(".")
        value = getattr(importlib.import_module(module), name)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield f"{path} can be raised"
        elif value is heurforge.Solution:  # programs read one, and do not build it
            yield from (f"{path} has {field.name}" for field in dataclasses.fields(value))
            yield from signature(f"{path}.record", value.record)
        else:
            yield from signature(path, value)


def kernels():
    for package in KERNELS:
        module = importlib.import_module(f"heurforge.solvers.kernels.{package}")
        for name in module.__all__:
            value = getattr(module, name)
            yield f"kernels.{package}.{name}"
            if callable(value):
                yield from signature(f"kernels.{package}.{name}", getattr(value, "py_func", value))


def shape(path, value):
    """Each key, with the JSON type of its value. A null says nothing of the type, and group numbers become N."""
    yield path
    if isinstance(value, dict):
        for key, item in value.items():
            yield from shape(f"{path}.{'N' if key.lstrip('-').isdigit() else key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from shape(f"{path}[]", item)
    elif isinstance(value, bool):
        yield f"{path} is a boolean"
    elif isinstance(value, str):
        yield f"{path} is a string"
    elif value is not None:
        yield f"{path} is a number"


def printed(*arguments):
    done = subprocess.run([*COMMAND, *map(str, arguments), "--json"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def outputs(scratch):
    dash, dyca, own = (shutil.copytree(HERE / name, scratch / name) for name in ("dash", "dyca", "own"))
    points, known = scratch / "points.csv", scratch / "best-known.csv"
    points.write_text(POINTS)
    known.write_text("name,value\npoints,15\n")
    yield from shape("status of a stopped run", printed("status", "--run", dash))
    yield from shape("solve", printed("solve", points, "--run", dash, *PLAIN, "--out", scratch / "tour.json"))
    yield from shape("solve --out", json.loads((scratch / "tour.json").read_text()))
    yield from shape("retrieve", printed("retrieve", "--profile", points, "--run", dash))
    yield from shape("bench", printed("bench", points, "--run", dash, *PLAIN))
    yield from shape("compare", printed("compare", "seed", "best", "--run", dyca, *PLAIN))
    yield from shape("export", printed("export", "--run", dash, "--out", scratch / "export"))
    yield from shape("check", printed("check", own / "pack.py", "--sandbox", "process"))
    for table in ("candidates", "runs", "instances"):
        yield from shape(f"results {table}", heurforge.results(dash, table))
    yield from shape("evolve with DyCA", printed("evolve", "tsp", "--run", dyca, "--evaluations", 10, *PLAIN))
    yield from shape("evolve", printed("evolve", own / "pack.py", "--run", own, "--evaluations", 4, *PLAIN))


@contextlib.contextmanager
def served(run):
    """A client of `heurforge dashboard`, connected as docs/http-api.md says."""
    with subprocess.Popen([*COMMAND, "dashboard", "--run", run], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"http://127.0.0.1:")
            address = json.loads((run / "api.json").read_text())
            url, headers = f"http://127.0.0.1:{address['port']}/api", {"Authorization": f"Bearer {address['token']}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as client:
                yield client
        finally:
            server.terminate()


def routes(scratch):
    schedule = {"loop": [{"op": "improve"}], "stop": {"seconds": 1, "rounds": 2}}
    requests = [
        ("GET", "status", None),
        ("GET", "events", None),
        ("GET", "events?after=1&limit=2", None),
        ("POST", "retrieve", {"log_n": 2.8}),
        ("POST", "guidance", {"agent": "compressor", "text": "Stop sooner."}),
        ("GET", "guidance", None),
        ("DELETE", "guidance/2", None),
        ("POST", "chat", {"text": "/help"}),
        ("GET", "candidates", None),
        ("GET", "candidates?after=2&limit=1&also=1", None),
        ("GET", "candidates/1", None),
        ("GET", "solvers/best", None),
        ("POST", "solvers", {"schedule": schedule, "parent": "seed", "idea": "Two rounds."}),
        ("GET", "prompts/discoverer", None),
        ("GET", "templates/compressor", None),
        ("PUT", "templates/compressor", {"text": "Reply with a shorter schedule."}),
        ("DELETE", "templates/compressor", None),
        ("GET", "candidates/999", None),
        ("GET", "nowhere", None),
    ]
    with served(shutil.copytree(HERE / "dash", scratch / "served")) as client:
        for method, path, body in requests:
            response = client.request(method, path, json=body)
            yield from shape(f"{method} {path} {response.status_code} ", response.json())
        for path in ("overview", "groups", "vocabulary"):  # their shapes may change
            yield f"GET {path} {client.get(path).status_code}"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "commands": commands(),
            "python": python(),
            "kernels": kernels(),
            "outputs": outputs(Path(scratch)),
            "routes": routes(Path(scratch)),
        }
        print(json.dumps({name: sorted(set(facts)) for name, facts in parts.items()}, indent=1))


if __name__ == "__main__":
    main()
