"""Whole runs with a command as the model, and with several models on several servers."""

import asyncio
import shlex
import sys

import psutil
import pytest

from heurforge.cli.status import summary
from heurforge.daemon.evolve import evolve
from heurforge.errors import InputError
from tests.support import toy
from tests.support.daemon import alive, count, evolving, proposer, query, status, until
from tests.support.endpoint import ScriptedEndpoint, completion

LOCAL = {"sandbox": "process", "workers": 1}
pytestmark = pytest.mark.slow

SCRIPT = """
import os, pathlib, subprocess, sys, time
folder = pathlib.Path(sys.argv[1])
assert sys.stdin.read() and not os.listdir()
if (folder / "hang").exists():
    helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
    (folder / f"{os.getpid()}-{helper.pid}.pids").touch()
    time.sleep(600)
print((folder / "reply").read_text().replace("return 1\\n", f"return {os.getpid()}\\n"))
"""


def test_a_run_with_a_command_survives_a_kill_and_leaves_no_child(tmp_path):
    run = asyncio.run(toy.create_run(tmp_path / "run"))
    (tmp_path / "model.py").write_text(SCRIPT)
    (tmp_path / "reply").write_text(proposer()(None))
    (tmp_path / "hang").touch()
    command = shlex.join([sys.executable, "-S", str(tmp_path / "model.py"), str(tmp_path)])
    flags = ("--model-command", command, "--sandbox", "process", "--workers", 1, "--lineages", 2, "--evaluations", 3)
    with evolving(run, *flags) as daemon:
        until(lambda: len(list(tmp_path.glob("*.pids"))) == 2 or daemon.poll() is not None)
        children = psutil.Process(daemon.pid).children(recursive=True)
        started = {int(pid) for file in tmp_path.glob("*.pids") for pid in file.stem.split("-")}
        assert len(started) == 4 and started <= {child.pid for child in children}
    until(lambda: not alive(children))
    assert status(run)["tokens"] > 0

    with pytest.raises(InputError, match="needs --model-command"):
        asyncio.run(evolve(toy.PROBLEM, run, LOCAL, print))
    (tmp_path / "hang").unlink()
    with evolving(run, *flags) as daemon:
        assert daemon.wait(120) == 0, daemon.output()
    state = status(run)
    assert (state["state"], state["model"], state["evaluations"], state["failed"]) == ("finished", "command", 3, 0)
    assert "model.py" not in str(query(run, "SELECT * FROM meta"))


async def test_the_model_that_gains_gets_most_of_the_requests(tmp_path):
    """Both propose valid solvers at one price. Those of `weak` never search, and those of `good` search further."""
    run, asked = await toy.create_run(tmp_path / "run", strategy="sampling"), []

    def script(request):
        asked.append(request["model"])
        source = toy.MECHANISM.replace("return 0", f"return {len(asked)}")
        change = "reach = 30" if request["model"] == "good" else "return time.sleep(0.002)"
        source = source.replace("    tour, far, n = ", f"    {change}\n    tour, far, n = ")
        return completion(f"```python\n{source}```", usage=(3000, 500))

    with ScriptedEndpoint(script) as server:
        prices = {"weak": [1, 2], "good": [1, 2]}
        given = {"model": ["weak", "good"], "base_url": server.url, "prices": prices, "evaluations": 20, "lineages": 2}
        state = await evolve(toy.PROBLEM, run, LOCAL | given, print)
    good, weak = state["models"]
    assert weak["gain"] == 0 < good["gain"] and weak["candidates"] + good["candidates"] == 20
    assert good["cost"] == pytest.approx(asked.count("good") * 4000 / 1e6)
    last_half = asked[len(asked) // 2 :]
    assert last_half.count("good") >= 0.7 * len(last_half)
    assert f"{good['gain']:.3%}" in summary(state)


async def test_each_server_sees_its_own_key_only_and_repairs_its_own_replies(tmp_path, monkeypatch):
    keys = {"OPENAI_API_KEY": "sk-first-0123456789", "SECOND": "sk-second-0123456789", "OPENAI_ORG_ID": "org-first"}
    for name, value in keys.items():
        monkeypatch.setenv(name, value)
    run, said = await toy.create_run(tmp_path / "run"), []
    with (
        ScriptedEndpoint(lambda request: f"Idea: {keys['OPENAI_API_KEY']}", key=keys["OPENAI_API_KEY"]) as first,
        ScriptedEndpoint(lambda request: f"Idea: {keys['SECOND']}", key=keys["SECOND"]) as second,
        ScriptedEndpoint(lambda request: "Idea: none") as keyless,
    ):
        given = {
            "model": ["a", "b", "c"],
            "model_command": "sh -c 'echo Idea: ${OPENAI_API_KEY:-withheld} ${SECOND:-withheld}'",
            "base_url": first.url,
            "model_urls": {"b": second.url, "c": keyless.url},
            "model_keys": {"b": "SECOND"},
            "evaluations": 4,
            "lineages": 4,
            "repairs": 1,
        }
        await evolve(toy.PROBLEM, run, LOCAL | given, said.append)
    for server, model, others in [
        (first, "a", ["sk-second"]),
        (second, "b", ["-first"]),
        (keyless, "c", keys.values()),
    ]:
        assert {request["model"] for request in server.requests} == {model}
        seen = f"{[headers.items() for headers in server.headers]} {server.requests}"
        assert not [secret for secret in others if secret in seen]
    assert query(run, "SELECT count(*), count(DISTINCT model) FROM prompts GROUP BY candidate") == [(2, 1)] * 4
    assert count(run, "prompts WHERE reply LIKE '%withheld withheld%'") == 2
    written = b"".join(file.read_bytes() for file in run.iterdir()) + str(said).encode()
    assert b"sk-first" not in written and b"sk-second" not in written and b"127.0.0.1" not in written


async def test_a_cost_cap_holds_when_the_model_and_the_prices_change(tmp_path):
    run, propose = await toy.create_run(tmp_path / "run"), proposer()
    with ScriptedEndpoint(lambda request: completion(propose(request), usage=(9000, 1000))) as server:
        given = LOCAL | {"base_url": server.url, "lineages": 4, "max_cost": 1.0}
        await evolve(toy.PROBLEM, run, given | {"model": "a", "prices": {"a": [20, 70]}, "evaluations": 2}, print)
        given |= {"model": "b", "prices": {"b": [20, 70]}, "evaluations": 20}
        state = await evolve(toy.PROBLEM, run, given, print)
    assert [request["model"] for request in server.requests] == ["a", "a", "b", "b"]
    assert state["cost"] == 1.0 and "--max-cost" in state["reason"]
