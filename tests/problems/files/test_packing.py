"""Knapsack and bin packing files are bare numbers, so order, counts and exact decimals are all there is to go by."""

import numpy as np
import pytest

from heurforge.problems.registry import builtin

KNAPSACK = "2 1 0\n5 6\n3 4\n5\n"


def test_decimal_sizes_fill_a_bin_exactly(read):
    assert 0.1 + 0.2 > 0.3
    data = read("2\n0.3\n0.1\n0.2\n").data
    assert builtin("bpp").check(data, np.array([0, 0])) == builtin("bpp").bound(data) == 1


def test_decimal_profits_and_weights_sum_exactly(read):
    assert builtin("mkp").check(read("1\n2 1 0\n0.1 0.2\n0.1 0.2\n0.3\n").data, np.array([1, 1])) == 0.3


def test_random_streams_are_read_back_in_order(read_all):
    rng = np.random.default_rng(0)
    for places in range(7):
        streams = [np.append(1, rng.integers(10**8, size=rng.integers(9))) for _ in range(3)]
        text = "3\n"
        for at, sizes in enumerate(streams):
            text += f" set {at}\n 1e{8 - places} {len(sizes)} 0\n" + "".join(f"{size}e-{places}\n" for size in sizes)
        found = [(one.name, one.data["sizes"].tolist(), one.data["capacity"]) for one in read_all(text)]
        assert found == [(f"set {at}", sizes.tolist(), 10**8) for at, sizes in enumerate(streams)]


def test_random_knapsacks_are_read_back_in_order(read_all):
    rng = np.random.default_rng(0)
    for _ in range(20):
        text, expected = "3\n", []
        for n, m in rng.integers(1, 6, (3, 2)):
            shapes = {"profits": n, "weights": (m, n), "capacities": m}
            data = {key: rng.integers(10**9, size=shape) for key, shape in shapes.items()}
            text += f"{n} {m} 0\n" + "".join(f"{v}{rng.choice([' ', chr(10)])}" for a in data.values() for v in a.flat)
            expected.append(data | {"profit_scale": 1})
        np.testing.assert_equal([instance.data for instance in read_all(text)], expected)


@pytest.mark.parametrize(
    ("file", "text", "names"),
    [
        ("mine.txt", KNAPSACK, ["mine"]),
        ("mine.txt", "2\n" + 2 * KNAPSACK, ["mine-00", "mine-01"]),
        ("mknapcb1.txt", "2\n" + 2 * KNAPSACK, ["1.2-00", "1.2-01"]),
        ("mine.txt", "3\n10\n4 5 6\n", ["mine"]),
        ("mine.txt", "1\n17\n10 2 1\n4\n5\n", ["17"]),
    ],
)
def test_names_are_those_of_the_published_tables(read_all, file, text, names):
    assert [instance.name for instance in read_all(text, name=file)] == names


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("2\n10\n4\n11\n", 4, "item 1 has size 11, more than the bin capacity of 10"),
        ("3\n10\n4\n5\n", 4, "3 expected for the item sizes, 2 found"),
        ("1\n10\n4\n5\n", 4, "'5' follows the last item"),
        ("2\n10\nnan\n5\n", 3, "not a finite number"),
        ("2\n10\n-4\n5\n", 3, "size is -4"),
        ("1\n0\n0\n", 2, "must be above 0"),
        ("1\n1\n0.30000000000000004\n", 3, "12 digits"),
        ("10000000000\n10\n4\n", 1, "above the limit of 1,000,000"),
        ("1\n../a\n10 1 1\n4\n", 2, "without slashes"),
        ("2\n" + KNAPSACK, 5, "ends early"),
        ("1\n" + 2 * KNAPSACK, 6, "follows the last instance"),
        ("1\n1000000 1000 0\n1 2\n", 3, "ends early"),
        ("1\n" + KNAPSACK.replace("3 4", "3 -4"), 4, "a weight is -4"),
    ],
)
def test_refusals(refused, text, line, cause):
    refused(text, line, cause)


THREE_ITEMS = {"profits": [9, 4, 6], "weights": [[5, 2, 4], [1, 3, 3]], "capacities": [7, 8], "profit_scale": 1}
MKNAP1 = "3 2 13\n9 4 6\n5 2 4\n1 3 3\n7 8\n"
MKNAP2 = "2 3\n9 4 6\n7 8\n5 2 4\n1 3 3\n13\n"


@pytest.mark.parametrize(
    "text",
    [
        MKNAP1,
        "3 2 13\n9 4 6 5 2 4 1 3 3 7 8",
        "3 2\n13\n9 4 6\n5 2 4\n1 3 3\n7 8\n",
        MKNAP2,
        "2 3\n9 4 6\n7 8\n5 2 4 1 3 3\n13",
        "\n 2 3\r\n9 4\r\n6\r\n\r\n7 8\r\n5 2\r\n4\r\n1 3\r\n3\r\n\r\n13\r\n",
    ],
)
def test_line_breaks_tell_the_two_knapsack_layouts_apart(read, text):
    np.testing.assert_equal(read(text).data, THREE_ITEMS)


@pytest.mark.parametrize("numbers", [MKNAP1.split(), MKNAP2.split()])
def test_a_knapsack_that_fits_both_layouts_is_refused_with_the_choice(refused, numbers):
    on_one_line, one_to_a_line = " ".join(numbers), " ".join(numbers[:2]) + "\n" + "\n".join(numbers[2:])
    for text in (on_one_line, one_to_a_line):
        refused(text, 1, "For mknap1 (items, constraints")
        refused(text, 1, "For mknap2 (constraints, items")


def test_a_fault_in_the_mknap2_layout_has_its_line(refused):
    refused(MKNAP2.replace("7 8", "7 -8"), 3, "a capacity is -8")
