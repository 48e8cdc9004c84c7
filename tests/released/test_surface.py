"""Programs written for the first release keep working: every fact in its snapshot still holds."""

import json

import pytest

from tests.released import surface

RELEASED = json.loads((surface.HERE / "surface.json").read_text())


def lost(part, facts):
    return sorted(set(RELEASED[part]) - set(facts))


def test_commands_and_flags():
    assert lost("commands", surface.commands()) == []


def test_the_python_api_and_the_documented_imports():
    assert lost("python", surface.python()) == []


def test_the_kernels_that_stored_solvers_call():
    assert lost("kernels", surface.kernels()) == []


def test_routes_and_their_answers(tmp_path):
    assert lost("routes", surface.routes(tmp_path)) == []


@pytest.mark.slow
def test_json_output(tmp_path):
    assert lost("outputs", surface.outputs(tmp_path)) == []


@pytest.mark.parametrize(
    ("later", "compatible"),
    [
        ({"runs": [{"gap": 1, "load": 0.1}], "best": "a", "cost": 2.0, "more": 1}, True),
        ({"runs": [{"gap": 0.5}], "cost": None}, False),
        ({"runs": [{"gap": "0.5"}], "best": "a", "cost": None}, False),
        ({"runs": {"gap": 0.5}, "best": "a", "cost": None}, False),
    ],
)
def test_a_key_may_be_added_but_not_dropped_or_given_another_type(later, compatible):
    earlier = {"runs": [{"gap": 0.5}], "best": "a", "cost": None}
    assert (set(surface.shape("", earlier)) <= set(surface.shape("", later))) == compatible
