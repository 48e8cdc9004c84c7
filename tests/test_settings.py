"""Python callers pass any value, so each must be accepted with its plain meaning, or refused by name."""

import re

import numpy as np
import pytest

from heurforge.errors import InputError
from heurforge.settings import TRANSIENT, Settings, resolve


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seed": "x"}, "--seed must be a number, not 'x'."),
        ({"seed": "3"}, "--seed must be a number, not '3'."),
        ({"seed": True}, "--seed must be a number, not True."),
        ({"seed": -1}, "--seed must be a finite number at least 0, not -1."),
        ({"groups": 2.5}, "--groups cannot be 2.5."),
        ({"groups": 0}, "--groups must be a finite number above 0, not 0."),
        ({"max_hours": float("nan")}, "--max-hours must be a finite number above 0, not nan."),
        ({"max_tokens": float("inf")}, "--max-tokens must be a finite number above 0, not inf."),
        ({"toolkit": "no"}, "--toolkit cannot be 'no'."),
        ({"preset": ["quick"]}, "--preset must be one of quick, wide, paper, not ['quick']."),
        ({"without": "plr"}, "--without cannot be 'plr'."),
        ({"without": ["all"]}, "--without takes tldr, mdl, mcl, ssl-1, ssl-2, plr, early-drop, tuner; not 'all'."),
        ({"agent_models": {"enhancer": 3}}, "--agent-model cannot be 3."),
        ({"model": " "}, "--model needs a name"),
        ({"prices": {"m": [1]}}, "--price for m needs two numbers from 0 up, or three: MODEL=IN,OUT or"),
        ({"model": "m", "max_cost": 1}, "--max-cost cannot bind, because m has no known price."),
        ({"max_tokens": 10}, "No budget would end this run."),
        ({"grups": 2}, "There is no setting 'grups'."),
    ],
)
def test_a_bad_value_is_refused_by_its_flag(given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        resolve(given, None)


def test_values_that_mean_the_right_thing_are_taken():
    given = {"max_tokens": 1e6, "seed": np.int64(3), "max_hours": 2, "without": ("plr", "mcl", "plr")}
    stored = resolve(given | {"prices": {"m": (1, 2)}, "temperature": 0}, None).stored()
    assert [stored[name] for name in given] == [1_000_000, 3, 2.0, ["mcl", "plr"]]
    assert type(stored["max_tokens"]) is type(stored["seed"]) is int and stored["prices"] == {"m": [1.0, 2.0]}


def test_a_resumed_run_keeps_what_gives_its_records_their_meaning():
    stored = resolve({"without": ["plr", "mcl"], "sandbox": "process", "base_url": "http://127.0.0.1:1"}, None).stored()
    assert {"sandbox", "base_url"} <= set(Settings.having(TRANSIENT)) - stored.keys()
    assert resolve({"without": ["mcl", "plr"], "evaluations": 99}, stored).evaluations == 99
    with pytest.raises(InputError, match="started with --groups 4"):
        resolve({"groups": 5}, stored)


def test_loose_values_that_the_first_release_stored_keep_their_meaning():
    stored = Settings().stored() | {"toolkit": "no", "seed": True, "evaluations": 2.5, "groups": 3.0, "max_hours": 0.5}
    settings = resolve({}, stored)
    assert (settings.toolkit, settings.seed, settings.evaluations, settings.groups) == (True, 1, 3, 3)
    assert settings.max_hours == 0.5
