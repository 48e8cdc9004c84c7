"""The paper's statistics, against values worked out from their definitions."""

import pytest

from heurforge.evaluation.portfolio import compare_methods, margin, over_runs, spread


def test_tails_are_the_means_of_a_tenth():
    assert spread(range(20, 0, -1)) == {"mean": 10.5, "worst_tenth": 19.5, "best_tenth": 1.5}


def test_the_interval_is_over_runs_and_one_run_has_none():
    assert over_runs([[0, 2], [1, 3], [2, 4]])["mean"] == {"value": 2, "reach": pytest.approx(4.303 / 3**0.5, 1e-4)}
    assert over_runs([[0, 2]])["mean"]["reach"] is None


def test_the_interval_nears_the_normal_one_as_runs_add_up():
    assert margin([-1, 1] * 5000) == pytest.approx(1.96 / 100, 1e-3)


def test_the_signed_rank_test_pairs_instances():
    ours = [[10.0 * k for k in range(6)]] * 2
    worse = [[gap + (k + 1) / 10 for k, gap in enumerate(ours[0])], ours[0]]
    figures = compare_methods({"ours": ours, "worse": worse, "same": ours}, "ours")
    assert [row["p"] for row in figures.values()] == [None, pytest.approx(2 / 2**6), 1.0]
