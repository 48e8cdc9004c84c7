import json

from tests.support import toy
from tests.support.daemon import heurforge


def test_a_plan_gives_instances_time_tokens_and_cost_and_writes_nothing(tmp_path):
    flags = ["--model", "m", "--price", "m=2,10", "--max-reply-tokens", 1000, "--evaluations", 10, "--dry-run"]
    done = heurforge("evolve", "examples/flowshop.py", "--run", tmp_path / "run", *flags, "--json")
    plan = json.loads(done.stdout)
    (model,) = plan["models"]
    assert model["tokens_in"] > 1000 and model["cost"] == (2 * model["tokens_in"] + 10 * 1000) / 1e6
    assert plan["proposals"] == 10 and plan["solver_seconds_per_proposal"] == 96 * plan["horizon"]
    assert not (tmp_path / "run").exists()


async def test_a_plan_for_a_run_that_exists_leaves_it_as_it_is(tmp_path):
    before = (await toy.create_run(tmp_path) / "run.sqlite").read_bytes()
    said = heurforge("evolve", "tsp", "--run", tmp_path, "--evaluations", 7, "--dry-run").stdout
    assert "16 to train on" in said and "room for 7 proposals" in said and "no tokens" in said
    assert (tmp_path / "run.sqlite").read_bytes() == before
