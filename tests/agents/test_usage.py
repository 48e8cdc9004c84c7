"""A flag that does nothing must not pass in silence, and one that does something must."""

import pytest

import heurforge
from heurforge.agents.usage import idle_settings
from heurforge.errors import InputError
from heurforge.settings import resolve
from tests.support import daemon, toy


@pytest.mark.parametrize(
    ("given", "idle"),
    [
        ({"strategy": "dyca", "metric": "time", "blocks": 2, "pools": "mean"}, ["--blocks", "--metric"]),
        ({"strategy": "dyca", "groups": 3}, ["--groups"]),
        ({"strategy": "dyca", "groups": 3, "pools": "features"}, []),
        ({"strategy": "dyca", "preset": "paper"}, []),
        ({"pools": "mean", "metric": "time", "groups": 3}, ["--pools"]),
        ({"metric": "time", "without": ["tldr"]}, ["--metric"]),
        ({"agent_models": {"refiner": "m"}}, ["--agent-model"]),
        ({"agent_models": {"enhancer": "m", "author": "m"}, "temperature": 1, "repairs": 1}, []),
        ({"agent_models": {"enhancer": "m"}, "strategy": "sampling"}, ["--agent-model"]),
        ({"model": "inbox", "temperature": 1, "repairs": 1}, ["--temperature"]),
        ({"repairs": 1, "capacity": 9}, ["--repairs", "--capacity"]),
        ({"instances": "mine", "capacity": 9}, []),
    ],
)
def test_only_settings_without_effect_are_named(given, idle):
    assert [warning.split()[0] for warning in idle_settings(resolve(given, None), given)] == idle


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"strategy": "luck"}, "--strategy must be one of dash, dyca, sampling"),
        ({"agent_models": {"poet": "m"}}, "unknown agent 'poet'. The agents: discoverer"),
    ],
)
def test_an_unknown_name_is_refused_before_a_folder_is_made(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        heurforge.evolve("tsp", tmp_path / "run", **given)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
async def test_the_warning_reaches_python_callers_and_the_terminal(tmp_path):
    run, events = await toy.create_run(tmp_path, evaluations=0), []
    await heurforge.evolve_async("tsp", run, on_event=events.append, pools="dyca", sandbox="process", workers=1)
    assert [event["text"].partition(":")[0] for event in events if event["kind"] == "warning"] == [
        "--pools has no effect"
    ]
    done = daemon.heurforge("evolve", "tsp", "--run", run, "--pools", "dyca", "--sandbox", "process", "--workers", 1)
    assert done.returncode == 0 and done.stderr.count("--pools has no effect") == 1
