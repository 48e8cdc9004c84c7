import numpy as np
import pytest

from heurforge.agents.proposing.offline.mechanisms import graft, prune, recombine
from heurforge.agents.proposing.offline.schedules import Editor
from heurforge.problems.registry import NAMES
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.schedule import plan
from heurforge.solvers.seeds import backbone, backbone_names, variants
from heurforge.solvers.solver import Solver
from tests.support import toy

BACKBONES = [(problem, name) for problem in NAMES for name in backbone_names(problem)]


def test_a_graft_replaces_definitions_and_brings_what_they_need():
    variant = '"""Why."""\nimport math\n\n\ndef helper():\n    return math.pi\n\n\ndef unused():\n    return helper()\n'
    names = {}
    exec(graft(toy.MECHANISM, variant), names)
    assert names["unused"]() == np.pi and "improve" in names


def test_a_variant_that_needs_a_pruned_function_is_not_grafted():
    variant = {"needy": "from heurforge.solvers.backbones.toy.mechanism import unused\n\nVALUE = unused()\n"}
    assert recombine(toy.SEED, variant, np.random.default_rng(0))
    assert recombine(prune(toy.SEED).solver, variant, np.random.default_rng(0)) is None


def test_pruning_removes_only_what_no_operator_reaches():
    pruned = prune(toy.SEED).solver
    assert "def unused" not in pruned.mechanism and "def offer" in pruned.mechanism
    assert prune(pruned) is None


@pytest.mark.parametrize(("problem", "name"), BACKBONES)
def test_every_variant_grafts_and_schedule_edits_stay_valid(problem, name):
    seed, rng = backbone(problem, name), np.random.default_rng(0)
    for text in variants(problem, name).values():
        assert Solver(graft(seed.mechanism, text), seed.schedule).id != seed.id
    solver = seed
    for step in range(60):
        editor = Editor(solver, [], rng, online=problem in ("bpp", "lander"))
        if proposal := (editor.compress if step % 2 else editor.enhance)():
            solver = proposal.solver
            assert plan(solver.schedule, declarations(solver.mechanism), 1000).stop.seconds > 0
    assert solver.mechanism == seed.mechanism and solver.id != seed.id
