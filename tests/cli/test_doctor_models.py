"""`doctor` tries a model with one small request, and names the cause and the remedy."""

import json
import re

import pytest
import typer
from typer.testing import CliRunner

from heurforge.cli.doctor import doctor
from tests.support.endpoint import ScriptedEndpoint, error, in_turn


@pytest.fixture(autouse=True)
def no_endpoint(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def verdict(*flags):
    (app := typer.Typer()).command()(doctor)
    result = CliRunner().invoke(app, [*flags, "--json"], catch_exceptions=False)
    ((check,),) = [report["checks"] for report in json.loads(result.stdout)]
    assert result.exit_code == (0 if check["passed"] else 1)
    return check["passed"], check["detail"]


@pytest.mark.parametrize(
    ("response", "passes", "words"),
    [
        ("ready", True, "It replied"),
        (error(401, "Incorrect API key"), False, "did not accept the key.*Set OPENAI_API_KEY"),
        (error(404, "The model m does not exist"), False, "no such model.*Check the model's name"),
        (error(503, "Loading model"), False, "Loading model.*Try again later"),
    ],
)
def test_an_endpoint(response, passes, words):
    with ScriptedEndpoint(in_turn(response)) as server:
        passed, detail = verdict("--model", "m", "--base-url", server.url)
    assert passed == passes and re.search(words, detail) and len(server.requests) == 1


@pytest.mark.parametrize(
    ("flags", "passes", "words"),
    [
        (["--model-command", "cat"], True, "It replied"),
        (["--model-command", "./absent"], False, "not on the PATH"),
        (["--model", "m"], False, "pass --base-url"),
        (["--model", "m", "--model-key", "m=sk-pasted-key"], False, "must name an environment variable"),
    ],
)
def test_a_command_or_a_missing_flag(flags, passes, words):
    passed, detail = verdict(*flags)
    assert passed == passes and words in detail and "sk-pasted" not in detail
