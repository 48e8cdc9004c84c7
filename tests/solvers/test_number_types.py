"""Compiling must end before the clock starts, whatever number types an instance has."""

from dataclasses import replace

import numpy as np
import pytest

from heurforge.problems.base import Online, Problem
from heurforge.solvers.number_types import dummies_for, signature

PROBLEM = Problem(name="p", description="", check=max, initial=list, size=lambda data: len(data["a"]), present=max)
WHOLE = {"a": np.array([1, 2]), "limit": 3}


def fractional(n):
    return {"a": np.full(n, 0.5), "limit": 2.5}


def test_dummies_of_the_right_types_are_kept():
    (chosen,) = dummies_for(PROBLEM, [WHOLE], [{"a": np.arange(9), "limit": 7}])
    assert chosen is WHOLE


def test_integers_are_converted_once_for_all_fractional_instances():
    (chosen,) = dummies_for(PROBLEM, [WHOLE], [fractional(9), fractional(5)])
    assert signature(chosen) == signature(fractional(1))
    assert (chosen["a"].tolist(), chosen["limit"], type(chosen["limit"])) == ([1, 2], 3, float)


@pytest.mark.parametrize(
    "dummies", [[], [fractional(4)], [{"a": np.ones((2, 2), int), "limit": 3}], [{"a": WHOLE["a"]}]]
)
def test_the_smallest_instance_serves_where_no_dummy_converts(dummies):
    (chosen,) = dummies_for(PROBLEM, dummies, [{"a": np.arange(9), "limit": 7}, WHOLE])
    assert chosen is WHOLE


def test_a_policy_is_never_compiled_on_the_instance_that_it_will_face():
    online, dummy = replace(PROBLEM, online=Online(dict, list)), fractional(4)
    (chosen,) = dummies_for(online, [dummy], [WHOLE])
    assert chosen is dummy
