"""Who gets a place, and which pool gets the next step."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from heurforge.agents.dyca.allocation import shares
from heurforge.agents.dyca.archive import Archive
from heurforge.agents.dyca.ledger import Ledger, Step
from heurforge.agents.dyca.planner import Planner
from heurforge.agents.dyca.pools import balancing_weights, complementary, ranked
from heurforge.settings import Settings
from heurforge.store.solvers import POPULATION

GROUPS = [0, 0, 0, 0, 1]
COSTS = {"even": [2, 2, 2, 2, 6], "major": [1, 1, 1, 1, 12], "minor": [4, 4, 4, 4, 3], "poor": [9, 9, 9, 9, 9]}


def archive(method="dyca", costs=COSTS):
    rows = [SimpleNamespace(id=i, split="train", grp=g, reference=0.5, initial=3.0) for i, g in enumerate(GROUPS)]
    found = Archive(rows, 1, method)
    found.clustered |= method == "dyca"
    for name, row in costs.items():
        found.add(name, dict(enumerate(row)))
    return found


def plans(method, **ledger):
    table = archive(method)
    return [Planner(table, Ledger(issued=n, **ledger), Settings(), "even").plan() for n in range(10, 410)]


def test_weights_put_the_minoritys_solver_ahead_of_the_majoritys():
    gaps = np.array(list(COSTS.values()), float)
    assert complementary(gaps, np.ones(5)) == [0, 1, 2, 3]
    assert complementary(gaps, balancing_weights(np.array(GROUPS))) == [0, 2, 1, 3]


def test_a_solver_with_an_older_ones_results_takes_no_place():
    assert ranked(np.array([[2.0, 2.0], [1.0, 2.0], [2.0, 2.0], [1.0, 2.0]])) == [1, 0]


def test_each_method_keeps_its_own_pools():
    assert archive("mean").pools() == {POPULATION: ["even", "major", "minor", "poor"]}
    assert archive("complementary").pools() == {POPULATION: ["even", "major", "minor", "poor"]}
    leaders = {pool: names[:2] for pool, names in archive().pools().items()}
    assert leaders == {POPULATION: ["even", "minor"], 0: ["major", "even"], 1: ["minor", "even"]}
    assert archive().portfolio()[:3] == ["major", "minor", "even"]


def test_failing_is_worse_than_any_result_even_one_below_the_initial_solution():
    table = archive(costs={"seed": [1, 1, 1, 1, None], "awful": [1, 1, 1, 1, 500]})
    assert table.pools()[POPULATION][0] == table.pools()[1][0] == "awful"


def test_shares_follow_the_gap_and_decay_to_a_floor():
    assert shares({0: 0.1, 1: 0.3}, {0: 0, 1: 0}) == pytest.approx({0: 0.25, 1: 0.75})
    assert shares({0: 0.1, 1: 0.1}, {0: 0, 1: 2})[1] == pytest.approx(0.9025 / 1.9025)
    assert shares({0: 0.1, 1: 0.1}, {0: 0, 1: 1000})[1] == pytest.approx(0.05 / 1.05)
    assert shares({0: 0.0, 1: -0.2}, {0: 0, 1: 5}) == {0: 0.5, 1: 0.5}


def test_a_cluster_without_a_step_gets_the_largest_weight():
    assert shares({0: 0.3, 1: 0.001}, {0: 0}) == {0: 0.5, 1: 0.5}


@pytest.mark.parametrize(("stable", "share"), [(False, 0.4), (True, 0.2)])
def test_steps_go_to_the_shared_pool_and_the_cluster_that_lags(stable, share):
    counts = Counter(step.pool for step in plans("dyca", stable=stable, stalled={0: 0, 1: 0}))
    assert counts[POPULATION] / 400 == pytest.approx(share, abs=0.06)
    assert counts[1] / (counts[0] + counts[1]) == pytest.approx(5 / 6, abs=0.06)


def test_a_stalled_pool_is_crossed_with_another_clusters_best():
    steps = plans("dyca", stalled={0: 1, 1: 3})
    used = {pool: {step.agent for step in steps if step.pool == pool} for pool in (POPULATION, 0, 1)}
    assert used == {POPULATION: {"complementer", "refiner"}, 0: {"refiner", "summariser"}, 1: {"crosser"}}
    assert {step.parents[1] for step in steps if step.pool == 1 and step.parents[0] != "major"} == {"major"}
    pairs = Counter(frozenset(step.parents) for step in steps if step.agent == "complementer")
    assert pairs.most_common(1)[0][0] == {"major", "poor"}


def test_the_baselines_use_only_their_own_pools_and_operators():
    assert {(s.pool, s.agent) for s in plans("mean")} == {(POPULATION, "refiner"), (POPULATION, "crosser")}
    assert {s.agent for s in plans("complementary")} == {"refiner", "complementer"}
    assert Counter(s.pool for s in plans("features")) == pytest.approx({0: 200, 1: 200}, abs=30)


def test_a_gain_ends_a_pools_stall_whichever_step_brought_it():
    ledger = Ledger(stalled={0: 4, 1: 4})
    ledger.begin(step := Step(number=1, agent="refiner", pool=0, parents=["even"]))
    ledger.end(step, leads=[1, 2])
    assert (ledger.stalled, ledger.open) == ({0: 5, 1: 0}, [])
