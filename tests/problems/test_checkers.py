"""A search keeps whatever scores best, so each checker is held to a plain loop that states the rules."""

import math
from itertools import pairwise

import numpy as np
import pytest

from heurforge.errors import Infeasible
from heurforge.problems.registry import builtin
from heurforge.problems.routing.metrics import from_coords

SQUARE = from_coords(np.array([[0, 0], [3, 0], [3, 4], [0, 4]]))
SMALL = {
    "tsp": SQUARE,
    "cvrp": SQUARE | {"demands": np.array([0, 4, 6, 5]), "capacity": 10},
    "mkp": {
        "profits": np.array([15, 20, 5, 1]),
        "weights": np.array([[1, 1, 1, 0], [4, 6, 1, 0]]),
        "capacities": np.array([3, 10]),
        "profit_scale": 10,
    },
    "bpp": {"sizes": np.array([4, 6, 5, 5]), "capacity": 10},
}


def length(data, walk):
    return sum(math.dist(data["coords"][a], data["coords"][b]) for a, b in pairwise(walk))


def plain_tsp(data, tour):
    return length(data, tour + tour[:1]) if sorted(tour) == [0, 1, 2, 3] else None


def plain_cvrp(data, walk):
    if sorted(node for node in walk if node) != [1, 2, 3]:
        return None
    load = 0
    for node in walk:
        load = load + data["demands"][node] if node else 0
        if load > data["capacity"]:
            return None
    return length(data, [0, *walk, 0])


def plain_mkp(data, chosen):
    if len(chosen) != 4 or not set(chosen) <= {0, 1}:
        return None
    items = [item for item in range(4) if chosen[item]]
    fits = all(sum(row[items]) <= limit for row, limit in zip(data["weights"], data["capacities"], strict=True))
    return sum(data["profits"][items]) / 10 if fits else None


def plain_bpp(data, bins):
    if len(bins) != 4:
        return None
    loads = []
    for size, chosen in zip(data["sizes"], bins, strict=True):
        if chosen == len(loads):
            loads.append(0)
        if not 0 <= chosen < len(loads):
            return None
        loads[chosen] += size
    return len(loads) if max(loads) <= data["capacity"] else None


@pytest.mark.parametrize(
    ("name", "plain"), [("tsp", plain_tsp), ("cvrp", plain_cvrp), ("mkp", plain_mkp), ("bpp", plain_bpp)]
)
def test_agrees_with_the_rules_on_random_arrays(name, plain):
    rng, check, valid = np.random.default_rng(1), builtin(name).check, 0
    for _ in range(3000):
        data = SMALL[name] | from_coords(rng.random((4, 2)))
        data |= {"demands": np.append(0, rng.integers(8, size=3)), "sizes": rng.integers(9, size=4)}
        solution = rng.integers(rng.choice([-1, 0, 0]), rng.choice([2, 3, 4, 4, 5]), rng.choice([3, 4, 4, 4, 5]))
        expected = plain(data, solution.tolist())
        if expected is None:
            with pytest.raises(Infeasible):
                check(data, solution)
        else:
            valid += 1
            assert check(data, solution) == pytest.approx(expected)
    assert valid > 20


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("entry", [np.nan, np.inf, -np.inf, 0.5, -1, -4, 2**32, 2**63, 2**64 - 1, 1e300, 1j])
@pytest.mark.filterwarnings("error")
def test_refuses_an_entry_that_is_no_index(name, entry):
    problem = builtin(name)
    solution = problem.initial(SMALL[name]).astype(np.array(entry).dtype)
    solution[0] = entry
    with pytest.raises(Infeasible, match="whole number"):
        problem.check(SMALL[name], solution)


@pytest.mark.parametrize("name", SMALL)
def test_refuses_other_shapes_but_takes_any_real_type(name):
    problem, data = builtin(name), SMALL[name]
    solution = problem.initial(data)
    for wrong in (solution[None], solution[:, None], np.array(0), np.empty(0), np.empty((0, 4)), solution.astype(str)):
        with pytest.raises(Infeasible):
            problem.check(data, wrong)
    for dtype in (np.int8, np.uint8, np.uint64, np.float16, np.float64):
        assert problem.check(data, solution.astype(dtype)) == problem.check(data, solution)


def test_booleans_are_zeros_and_ones_and_never_a_mask():
    assert builtin("mkp").check(SMALL["mkp"], np.array([True, True, False, True])) == 3.6
    with pytest.raises(Infeasible):
        builtin("tsp").check(SQUARE, np.ones(4, bool))


@pytest.mark.parametrize(
    ("name", "solution", "message"),
    [
        ("tsp", [0, 1, 1, 3], "node 1 is visited 2 times, and node 2 is never visited"),
        ("cvrp", [1, 0, 2], "customer 3 is never visited"),
        ("cvrp", [1, 0, 2, 3], "starts with customer 2 carries 11, more than the capacity of 10"),
        ("mkp", [1, 1, 1, 0], "weigh 11 in constraint 1, more than its capacity of 10"),
        ("bpp", [0, 1, 1, 2], "bin 1 holds 11, more than the capacity of 10"),
        ("bpp", [0, 2, 1, 1], "item 1 goes to bin 2, but the next new bin is 1"),
    ],
)
def test_names_the_broken_constraint(name, solution, message):
    """A model repairs its code from this message."""
    with pytest.raises(Infeasible, match=message):
        builtin(name).check(SMALL[name], np.array(solution))


def test_the_bin_bound_is_exact_where_floats_are_not():
    sizes = np.append(np.full(20_000, 10**12), 1)
    assert builtin("bpp").bound({"sizes": sizes, "capacity": 10**12}) == 20_001


def test_a_packing_policy_knows_nothing_of_the_sizes_up_front():
    problem = builtin("bpp")
    one, other = SMALL["bpp"], {"sizes": np.array([1, 1, 2, 9]), "capacity": 10}
    assert problem.online.upfront(one) == problem.online.upfront(other) == {"capacity": 10, "items": 4}
    same = {name for name, value in problem.profile(one).items() if problem.profile(other)[name] == value}
    assert set(problem.online.upfront_features) <= same
