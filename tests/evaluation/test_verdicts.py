"""The default rule on made-up runs. `benchmarks.calibration` measures its error rates through the whole loop."""

import math
from dataclasses import replace

import numpy as np
import pytest

from heurforge.evaluation.comparison import compare, verdict
from heurforge.evaluation.estimates import PairedRuns
from heurforge.evaluation.verdicts import BOTH, QUALITY, SPEED, Rule
from tests.support.scores import FAILED, batch, noisy, score, spread


def better(pairs, **options):
    return Rule(**options).better(PairedRuns.of(pairs), 0.02)


@pytest.mark.parametrize(
    ("pairs", "goals"),
    [
        (batch(), set()),
        (batch(at=0.001), set()),
        (batch(gap=0.005), {BOTH, QUALITY, SPEED}),
        (batch(gap=0.009, seconds=5), {BOTH, QUALITY}),
        (batch(seconds=0.6), {BOTH, SPEED}),
        (batch(gap=0.0104, seconds=0.6), {BOTH, SPEED}),
        (batch(gap=0.012, seconds=0.6), set()),
        (batch(seconds=0.6, count=4), set()),
    ],
)
def test_what_is_better_depends_on_the_goal(pairs, goals):
    assert {goal for goal in (BOTH, QUALITY, SPEED) if better(pairs, goal=goal)} == goals


def test_a_schedule_cannot_buy_its_gap_with_time_unless_time_is_free():
    assert not better(batch(gap=0.009, seconds=5), same_mechanism=True)
    assert better(batch(gap=0.009, seconds=5), same_mechanism=True, goal=QUALITY)
    assert better(batch(gap=0.001, seconds=5), same_mechanism=True)


def test_shorter_code_counts_only_if_nothing_is_lost():
    assert better(batch(), shorter=True) == "shorter code, with no larger gap"
    assert not better(batch(gap=0.012), shorter=True) and not better(batch(seconds=1.3), shorter=True)


def test_converging_sooner_ranks_a_near_miss_higher_unless_tldr_is_left_out():
    pairs = batch(at=0.001)
    assert Rule(metric="tldr").merit(PairedRuns.of(pairs), pairs) > 0 == Rule().merit(PairedRuns.of(pairs), pairs)


def test_luck_seldom_passes_and_a_real_gain_mostly_does():
    rng = np.random.default_rng(0)
    assert sum(bool(better(noisy(rng, 1))) for _ in range(600)) <= 30
    assert sum(bool(better(noisy(rng, 0.5))) for _ in range(600)) >= 540


def test_many_seeds_on_three_instances_are_still_three_instances():
    rng, passed = np.random.default_rng(0), 0
    for _ in range(300):
        gaps = np.tile(0.01 + rng.normal(0, 0.003, 3), 8) + rng.normal(0, 0.0003, 24)
        pairs = spread([(score(0.01), score(gap)) for gap in gaps], 3)
        passed += verdict(pairs) != "inconclusive"
    assert passed <= 24
    assert PairedRuns.of(pairs).needs_new_instances(3) and not PairedRuns.of(pairs).needs_new_instances(4)


def test_more_seeds_help_where_the_noise_is_the_seeds():
    gaps = 0.01 + np.random.default_rng(0).normal(0, 0.003, 48)
    runs = PairedRuns.of(spread([(score(0.01), score(gap)) for gap in gaps], 12))
    assert not runs.needs_new_instances(12) and runs.instances_needed() > 12


def test_a_weak_reference_neither_hides_a_gain_nor_makes_one():
    pairs = noisy(np.random.default_rng(1), 0.5)
    best_seen = [replace(a.row, reference=min(a.objective, b.objective)) for a, b in pairs]
    weak = [(replace(a, row=row), replace(b, row=row)) for (a, b), row in zip(pairs, best_seen, strict=True)]
    assert PairedRuns.of(weak).gain.mean == pytest.approx(PairedRuns.of(pairs).gain.mean, rel=0.02)
    assert better(weak) and better(pairs)


def test_tolerances_do_not_add_up():
    pairs = batch(gap=0.0104, seconds=0.6)
    debt = Rule().debt_after(PairedRuns.of(pairs))
    assert better(pairs) and debt == pytest.approx(0.04) and not better(pairs, debt=debt)
    assert Rule(debt=debt).debt_after(PairedRuns.of(batch(gap=0.005))) == 0


def test_one_instance_does_not_decide_alone():
    lucky = spread([(score(0.01), score(0.0, 0.5)), *batch(gap=0.012, seconds=0.5, count=23)])
    unlucky = spread([(score(0.01), score(0.1, 0.5)), *batch(gap=0.008, seconds=0.5, count=23)])
    assert not better(lucky) and not better(unlucky)
    assert better(spread([(score(0.5), score(0.01)), *batch(gap=0.005, count=23)]))


def test_noise_is_no_proof_that_a_faster_solver_loses_nothing():
    assert not better(spread([(score(0.01), score(gap, 0.5)) for gap in (0.004, 0.016) * 12]))


def test_a_few_ties_leave_hope_and_many_do_not():
    assert [Rule().hopeful(PairedRuns.of(batch(count=count))) for count in (12, 24)] == [True, False]


def test_only_a_clear_loser_is_worse():
    assert Rule().clearly_worse(PairedRuns.of(batch(gap=0.02, count=4))) == "a larger gap"
    assert Rule().clearly_worse(PairedRuns.of(batch(gap=0.005, count=4))) is None
    rng = np.random.default_rng(0)
    assert sum(bool(Rule().clearly_worse(PairedRuns.of(noisy(rng, 0.88)[:8]))) for _ in range(300)) <= 3


def test_a_failure_scores_as_no_progress_for_the_whole_horizon():
    assert (FAILED.gap, FAILED.seconds, FAILED.tldr) == (1.0, 10.0, 0.0)
    assert verdict(spread([*batch(gap=0.0001, count=200), (score(0.01), FAILED)])) == "inconclusive"


def test_a_comparison_gives_intervals_over_instances():
    report = compare(spread([(score(0.01), score(gap)) for gap in (0.02, 0.03, 0.04) * 5], 3))
    half = 4.302653 * 0.01 / math.sqrt(3)
    assert report["difference"]["gap"] == pytest.approx({"mean": 0.02, "low": 0.02 - half, "high": 0.02 + half})
    assert (report["runs"], report["instances"]) == (15, 3)
    assert [verdict(batch(gap)) for gap in (0.005, 0.01, 0.02)] == ["better", "inconclusive", "worse"]
