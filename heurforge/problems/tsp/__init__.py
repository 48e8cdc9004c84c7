"""The symmetric travelling salesman problem."""

from heurforge.problems.base import Array, ArrayForm, Data, Detection, Instance, Picture, Problem
from heurforge.problems.checks import require_each_once, whole_numbers
from heurforge.problems.routing import metrics, picture, points
from heurforge.problems.routing.arrays import nodes_of
from heurforge.problems.routing.ordering import visiting_order
from heurforge.problems.routing.profile import spatial_profile
from heurforge.problems.tsp import reading, tours
from heurforge.problems.tsp.generate import DISTRIBUTIONS, dummies

DESCRIPTION = f"""\
The symmetric travelling salesman problem: find the shortest closed tour that visits each of n nodes once.
An instance has these keys:
{metrics.DESCRIPTION}
A solution is an int array (n,), a permutation of 0..n-1; the return to the first node is implied. \
The objective is the tour's length, to be minimised."""


def check(data: Data, solution: Array) -> float:
    n = metrics.node_count(data)
    tour = whole_numbers(solution, below=n, length=n)
    require_each_once(tour, first=0, below=n, noun="node")
    return metrics.cycle_length(data, tour)


def present(instance: Instance, solution: Array) -> list[int]:
    return [int(node) for node in solution]


PROBLEM = Problem(
    name="tsp",
    description=DESCRIPTION,
    check=check,
    initial=visiting_order,
    size=metrics.node_count,
    present=present,
    read=reading.read,
    detection=Detection(reading.recognises, points.ADVICE),
    arrays=ArrayForm((("coords",), ("matrix",)), nodes_of),
    labels=tours.labels,
    table=tours.table,
    picture=Picture(tours.draw, picture.lacks),
    writers={".tour": tours.write_tour},
    read_solution=tours.read_tour,
    profile=spatial_profile,
    distributions=DISTRIBUTIONS,
    dummies=dummies,
    fixed_types=True,
    toolkit="tsp",
    backbone="gls",
)
