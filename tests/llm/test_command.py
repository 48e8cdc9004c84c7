"""`--model-command`, with real processes."""

import asyncio
import json
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from heurforge.errors import InputError
from heurforge.llm.command import Command
from heurforge.llm.types import MAX_TEXT, ContextOverflow, EndpointError, NoAnswer
from tests.support.caller import Caller


def shell(script, **options):
    return Caller(Command, shlex.join(["sh", "-c", script]), **options)


async def test_the_prompt_arrives_as_it_is():
    prompt = "$(echo no) `echo no` $HOME * 'é\n" * 20_000
    reply = await Caller(Command, "cat").ask(prompt)
    assert reply.text == prompt and reply.estimated and reply.tokens_in == reply.tokens_out > 0


async def test_a_command_need_not_read_its_prompt():
    assert (await Caller(Command, "echo ok").ask("x" * 500_000)).text == "ok\n"


async def test_a_script_is_found_here_but_runs_in_an_empty_folder_that_then_goes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text("import json, os; print(json.dumps([os.getcwd(), os.listdir()])); open('left', 'w')")
    folder, files = json.loads((await Caller(Command, f"{sys.executable} -S model.py").ask()).text)
    assert files == [] and not Path(folder).exists()


async def test_several_run_at_once(tmp_path):
    caller = shell(f"touch {tmp_path}/$$; until [ $(ls {tmp_path} | wc -l) = 3 ]; do sleep 0.02; done; echo ok")
    replies = await asyncio.wait_for(asyncio.gather(*(caller.ask() for _ in range(3))), 60)
    assert [reply.text for reply in replies] == ["ok\n"] * 3


@pytest.mark.parametrize(
    ("script", "cause", "bill"),
    [
        ("echo half; echo Not logged in >&2; exit 7", "exit code 7: Not logged in", (10, 2)),
        ("echo ' '", "printed no reply", (10, 1)),
        ("sleep 600", "silent for 0.2 s", None),
    ],
)
async def test_a_failure_is_charged_and_bounded(script, cause, bill):
    caller = shell(script, timeout=60 if bill else 0.2, patient=True)
    with pytest.raises(NoAnswer, match=cause):
        await caller.ask()
    assert caller.bills == [bill] * 3


@pytest.mark.parametrize(
    ("words", "raised", "remedy"),
    [
        ("Not logged in", EndpointError, "heurforge doctor"),
        ("Credit balance is too low", EndpointError, "Add credit"),
        ("Prompt is too long", ContextOverflow, "larger context"),
    ],
)
async def test_a_command_that_has_never_worked_stops_the_run(words, raised, remedy):
    with pytest.raises(raised, match=f"{words}.*{remedy}"):
        await shell(f"echo {words}; exit 1").ask()


async def test_a_usage_limit_is_waited_out(tmp_path):
    script = (
        f"echo >> {tmp_path}/n; [ $(wc -l < {tmp_path}/n) = 5 ] || {{ echo Usage limit reached; exit 1; }}; echo ok"
    )
    caller = shell(script)
    assert (await caller.ask()).text == "ok\n" and len(caller.bills) == 1


async def test_output_without_end_is_a_fragment():
    reply = await Caller(Command, "yes").ask()
    assert reply.truncated and len(reply.text) == MAX_TEXT


@pytest.mark.parametrize("ending", ["echo ok", "sleep 600"])
async def test_nothing_outlives_a_reply_or_a_cancelled_request(tmp_path, ending):
    pid = tmp_path / "pid"
    asking = asyncio.create_task(shell(f"setsid sleep 600 & echo $! > {pid}.new; mv {pid}.new {pid}; {ending}").ask())
    async with asyncio.timeout(60):
        while not pid.exists():
            await asyncio.sleep(0.01)
        if ending != "echo ok":
            asking.cancel()
        await asyncio.wait([asking])
    assert not psutil.pid_exists(int(pid.read_text()))


async def test_a_servers_key_is_withheld_and_the_commands_own_is_hidden(monkeypatch):
    monkeypatch.setenv("FOR_SERVER", "sk-server-0123456789")
    monkeypatch.setenv("OWN_API_KEY", "sk-own-0123456789")
    assert (await shell("echo a=$FOR_SERVER b=$OWN_API_KEY", withheld=["FOR_SERVER"]).ask()).text == "a= b=[hidden]\n"
    with pytest.raises(EndpointError, match=r"bad \[hidden\]"):
        await shell("echo bad $OWN_API_KEY >&2; exit 1").ask()


@pytest.mark.parametrize(
    ("line", "words"), [("", "a program"), ("cat 'a", "quote"), ("cat | cat", "sh -c"), ("./absent", "not on the PATH")]
)
def test_a_bad_command_is_refused_before_the_run(line, words):
    with pytest.raises(InputError, match=words):
        Caller(Command, line)
