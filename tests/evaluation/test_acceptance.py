"""The paper's rule on made-up runs."""

import numpy as np
import pytest

from heurforge.evaluation.acceptance import LAYERS, PaperRule
from tests.support.scores import batch, noisy


@pytest.mark.parametrize(
    ("pairs", "layers"),
    [
        (batch(), {"mcl"}),
        (batch(gap=0.005), {"mdl"}),
        (batch(gap=0.009), {"mdl", "ssl-2"}),
        (batch(gap=0.009, seconds=5), {"mdl", "ssl-2"}),
        (batch(seconds=0.6), {"mcl", "ssl-1"}),
        (batch(gap=0.005, seconds=0.6), {"mdl"}),
        (batch(gap=0.012, seconds=0.6), set()),
        (batch(at=0.05), {"mcl"}),
        (batch(at=0.001), {"mdl"}),
    ],
)
def test_which_layers_accept_what(pairs, layers):
    assert {layer for layer in LAYERS if PaperRule(layer).judge(pairs).accepted} == layers


def test_without_tldr_only_the_gap_counts_in_discovery():
    assert not PaperRule("mdl", None).judge(batch(at=0.001)).accepted


def test_luck_often_passes():
    rng = np.random.default_rng(0)
    assert sum(PaperRule("mdl").judge(noisy(rng, 1)).accepted for _ in range(600)) >= 150
