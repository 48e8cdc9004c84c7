"""Runs on users' problems: with and without a seed or a profile, online, faulty, and edited on the way."""

import json

import numpy as np
import pytest

import heurforge
from heurforge.errors import InputError, ProblemError
from tests.support import own
from tests.support.endpoint import ScriptedEndpoint, in_turn

OFFERING = "@operator()\ndef fill(state):\n    state.offer({}, 1)"


def test_an_infeasible_seed_is_named_and_the_mended_one_is_used(tmp_path):
    problem, run = own.starter(tmp_path, seed=OFFERING.format("state.initial + 1")), tmp_path / "run"
    with pytest.raises(ProblemError, match=r"pack_seed\.py: .*infeasible.*the items weigh"):
        heurforge.evolve(problem, run, evaluations=0, **own.SETTINGS)
    own.append(tmp_path / "pack_seed.py", OFFERING.format("np.eye(state.size)[0]"))
    assert heurforge.evolve(problem, run, evaluations=0, **own.SETTINGS)["test"]["a"]["failed"] == 0


@pytest.mark.parametrize(("statement", "fault"), [("{}[1]", "raised KeyError"), ("time.sleep(99)", "was still")])
def test_a_checker_that_fails_during_a_run_stops_it_and_costs_no_solver_its_score(tmp_path, statement, fault):
    faulty = (
        f"import time\nPATIENCE = 1\ndef check(instance, solution):\n    return solution.any() and {statement} or 0"
    )
    problem = own.starter(tmp_path, faulty)
    with pytest.raises(ProblemError, match=rf"pack\.py, line {own.line_of(problem, statement)}: `check` {fault}"):
        heurforge.evolve(problem, tmp_path / "run", **own.SETTINGS)
    assert heurforge.results(tmp_path / "run", "runs") == []


def test_the_model_writes_the_first_solver_and_repairs_a_malformed_one(tmp_path):
    problem, good = own.starter(tmp_path, "del SEED, profile"), (tmp_path / "pack_seed.py").read_text()
    with pytest.raises(InputError, match="no seed solver"):
        heurforge.evolve(problem, tmp_path / "run")
    schedule = json.dumps({"loop": [{"op": "fill"}], "stop": {"seconds": 1, "rounds": 9}})
    sources = (good.replace("state.offer(chosen,", "state.offer(-chosen,"), good)
    with ScriptedEndpoint(in_turn(*(f"```python\n{s}```\n```json\n{schedule}\n```" for s in sources))) as endpoint:
        state = heurforge.evolve(
            problem, tmp_path / "run", model="scripted", base_url=endpoint.url, evaluations=1, **own.SETTINGS
        )
    first, second = (request["messages"][-1]["content"] for request in endpoint.requests)
    assert "total weight is at most the capacity" in first
    assert "is -1, but must be a whole number from 0 to 1" in second
    (row,) = heurforge.results(tmp_path / "run")
    assert (row["agent"], row["status"], row["origin"]) == ("author", "accepted", "model:scripted")
    assert row["solver"] == state["seed"]


def test_an_edit_is_taken_over_unless_it_changes_what_results_mean(tmp_path):
    problem, run, events = own.starter(tmp_path), tmp_path / "run", []
    heurforge.evolve(problem, run, evaluations=1, **own.SETTINGS)
    own.append(problem, "def present(instance, solution):\n    return {'chosen': np.flatnonzero(solution)}")
    assert heurforge.evolve(problem, run, on_event=events.append, **own.SETTINGS)["evaluations"] == 1
    assert any("pack.py has changed" in event["text"] for event in events)
    assert heurforge.solve(tmp_path / "pack_example.txt", run=run).solution.keys() == {"chosen"}
    for edit, message in (("def check(i, s): return 1", "from 0 to 1"), ("MAXIMISE = False", "changed MAXIMISE")):
        own.append(problem, edit)
        with pytest.raises(InputError, match=message):
            heurforge.evolve(problem, run, **own.SETTINGS)


def test_an_online_problem_with_negative_objectives_and_a_bound_of_zero(tmp_path):
    run = tmp_path / "run"
    heurforge.evolve(own.tracking(tmp_path), run, evaluations=2, groups=1, **own.SETTINGS)
    rows = heurforge.results(run, "runs")
    assert rows and all(row["objective"] <= 0 <= row["gap"] <= 1 for row in rows)
    result = heurforge.solve({"drift": np.full(20, 0.5)}, run=run, solver="seed")
    assert result.solution[:2] == pytest.approx([-0.15, -0.255])


def test_a_malformed_decision_never_reaches_the_simulator(tmp_path):
    problem = own.tracking(tmp_path, "@operator()\ndef push(state, place):\n    return [1.0, 2.0]")
    with pytest.raises(ProblemError, match=r"tracking_seed\.py: .*infeasible.*the shape must be \(\), not \(2,\)"):
        heurforge.evolve(problem, tmp_path / "run", **own.SETTINGS)
