import pytest

from heurforge.agents.proposing.sharing import ACCEPTED_GAIN, gain_of, shares
from heurforge.errors import InputError
from heurforge.settings import resolve
from heurforge.store.prompts import Contribution


def tried(model, gain, cost=1.0, tokens=100, times=20):
    return [Contribution(model, "rejected", {"gain": gain}, tokens, cost)] * times


def test_a_measured_gain_counts_and_else_acceptance_does():
    outcomes = [("accepted", {"gain": 0.0}), ("rejected", {"gain": 0.2}), ("accepted", {}), ("syntax", {})]
    gains = [gain_of(Contribution("m", status, summary, 1, None)) for status, summary in outcomes]
    assert gains == [0, 0.2, ACCEPTED_GAIN, 0]


@pytest.mark.parametrize(
    ("contributions", "share_of_a"),
    [
        pytest.param([], 0.5, id="nothing is known"),
        pytest.param(tried("a", 0) + tried("b", 0) + tried("gone", 9), 0.5, id="neither gains"),
        pytest.param(tried("a", 0.01) + tried("b", 0), 0.95, id="one never gains"),
        pytest.param(tried("a", 0.01) + tried("b", 0.01, cost=2), 0.77, id="one costs twice as much"),
        pytest.param(tried("a", 0.02, cost=2) + tried("b", 0.01), 0.49, id="and gains twice as much"),
        pytest.param(tried("a", 0.01, cost=None) + tried("b", 0.01, tokens=200), 0.77, id="tokens, with no price"),
        pytest.param(tried("a", 0.01) + tried("b", 0, cost=0), 0.9, id="a free one never gains"),
        pytest.param(tried("a", 0, cost=0) + tried("b", 0, cost=0), 0.5, id="both are free"),
        pytest.param(tried("a", 0.01), 0.06, id="one is untried"),
    ],
)
def test_shares_follow_gain_per_cost(contributions, share_of_a):
    result = shares(["a", "b"], contributions)
    assert result["a"] == pytest.approx(share_of_a, abs=0.01) and sum(result.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("before", "given", "models"),
    [
        ({}, {"model": ["a", "b", "a"]}, ["a", "b"]),
        ({"model": ["a", "b"]}, {}, ["a", "b"]),
        ({"model": ["a", "b"]}, {"model": "c"}, ["c"]),
        ({"model": "a"}, {"model_command": "cat"}, ["command"]),
        ({}, {"model": "a", "model_command": "cat"}, ["a", "command"]),
        ({"model": "a", "model_command": "cat"}, {"model_command": "cat"}, ["a", "command"]),
        ({}, {"model": "a", "model_command": "cat", "agent_models": {"compressor": "command"}}, ["a"]),
    ],
)
def test_which_models_share_the_work(before, given, models):
    assert resolve(given, resolve(before, None).stored()).models_of("discoverer") == models


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"model": ["a", "offline"]}, "offline cannot share"),
        ({"model": "a", "model_urls": {"b": "http://127.0.0.1"}}, "--model-url names a model that is not among a"),
        ({"model": ["a", "b"], "prices": {"a": [1, 1]}, "max_cost": 1}, "b has no known price"),
        ({"model": "a", "extra_fields": [1]}, "--extra-fields must be a JSON object"),
    ],
)
def test_what_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        resolve(given, None)
