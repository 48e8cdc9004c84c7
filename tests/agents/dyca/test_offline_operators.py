"""Offline proposals must be valid solvers, or the budget goes on failures."""

import numpy as np
import pytest

from heurforge.agents.dyca import offline
from heurforge.agents.proposing.offline.knobs import scatter, values, with_knobs
from heurforge.agents.proposing.offline.mechanisms import graft
from heurforge.problems.registry import builtin
from heurforge.problems.routing.metrics import from_coords
from heurforge.solvers.local import LocalSolver
from heurforge.solvers.seeds import backbone, variants
from heurforge.solvers.solver import Solver
from tests.support import toy

SEEDS = [("tsp", "constructive"), ("cvrp", "constructive"), ("lander", "steering")]


@pytest.mark.parametrize(("name", "seed_name"), SEEDS)
def test_every_variant_changes_the_result_and_every_operator_gives_a_solver_that_runs(name, seed_name):
    problem, seed, options = builtin(name), backbone(name, seed_name), variants(name, seed_name)
    rng, source = np.random.default_rng(0), problem.distributions["dyca-quick"]
    instances = [source.draw(rng, index).data for index in range(4)]

    def results(solver):
        local = LocalSolver(problem, solver)
        return [local.solve(data)[1] for data in instances]

    tuned = with_knobs(seed, {at: value or 0.5 for at, value in values(seed).items()}, "").solver
    for variant in options.values():
        assert results(Solver(graft(seed.mechanism, variant), tuned.schedule)) != results(tuned)
    a, b = (scatter(seed, options, rng).solver for _ in range(2))
    children = [
        offline.cross(a, b, rng),
        offline.extrapolate(a, [a], [b], rng),
        offline.refine(a, {}, rng, online=True),
    ]
    assert len({tuple(results(solver)) for solver in (seed, a, b, *(child.solver for child in children))}) >= 5


@pytest.mark.parametrize("name", ["tsp", "cvrp"])
@pytest.mark.parametrize("points", [[[0, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]], [[2, 2]] * 5])
def test_constructions_cope_with_tiny_and_degenerate_instances(name, points):
    data = from_coords(np.array(points)) | {"demands": np.arange(len(points)) % 2, "capacity": 1}
    solver = scatter(backbone(name, "constructive"), variants(name, "constructive"), np.random.default_rng(1))
    assert np.isfinite(LocalSolver(builtin(name), solver.solver).solve(data)[1])


def test_the_tsp_seed_is_nearest_neighbour():
    points, tour = np.random.default_rng(0).random((200, 2)), [0]
    while rest := set(range(len(points))) - set(tour):
        tour.append(min(rest, key=lambda city: np.linalg.norm(points[city] - points[tour[-1]])))
    data = from_coords(points)
    assert LocalSolver(builtin("tsp"), backbone("tsp", "constructive")).solve(data)[0].tolist() == tour


@pytest.mark.parametrize("code", [True, False])
def test_crossing_takes_functions_only_where_it_may(code):
    other = Solver(toy.MECHANISM.replace("return 0", "return 77"), toy.schedule(reach=20))
    children = [offline.cross(toy.SEED, other, np.random.default_rng(k), code=code).solver for k in range(9)]
    assert any("return 77" in child.mechanism for child in children) == code


def test_a_summary_moves_knobs_from_the_also_rans_towards_the_best():
    parent, best, poor = (Solver(toy.MECHANISM, toy.schedule(reach=reach)) for reach in (10, 20, 5))
    children = [offline.extrapolate(parent, [best], [poor], np.random.default_rng(k)).solver for k in range(9)]
    reaches = [values(child)["improve", "reach"] for child in children]
    assert min(reaches) >= 10 and max(reaches) > 15
