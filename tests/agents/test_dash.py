"""Whole DASH runs on the toy problem. All replies here are scripted."""

import json
import re
from collections import Counter

import pytest

from heurforge.daemon.evolve import evolve
from heurforge.solvers.solver import Solver
from heurforge.store.solvers import POPULATION
from heurforge.store.store import open_store
from tests.support import toy
from tests.support.endpoint import ScriptedEndpoint, in_turn
from tests.support.needs import need_sandbox

ONLY_DISCOVERY = ["mcl", "ssl-1", "ssl-2"]
WARM_START = ("state.tour = state.rng.permutation(state.size).tolist()", "state.tour = state.initial.tolist()")
WARM = toy.MECHANISM.replace(*WARM_START)
REACH = "for j in range(i + 1, min(n, i + reach)):"
THOROUGH = toy.MECHANISM.replace(REACH, "for j in range(i + 1, n):")


def edit(old, new, indent=8):
    return f"Idea: an edit.\n<<<<<<< SEARCH\n{' ' * indent}{old}\n=======\n{' ' * indent}{new}\n>>>>>>> REPLACE\n"


def plan(**knobs):
    return f"Idea: a schedule.\n```json\n{json.dumps(toy.schedule(**knobs))}\n```"


async def run(folder, script=None, **given):
    with ScriptedEndpoint(script) as server:
        source = {"model": "scripted", "base_url": server.url} if script else {}
        flags = {"sandbox": "process", "workers": 1, "lineages": 1} | source | given
        state = await evolve(toy.PROBLEM, folder, flags, lambda event: None)
    async with open_store(folder) as store:
        return state, await store.candidates.after(0), [r["messages"][0]["content"] for r in server.requests]


@pytest.mark.parametrize(
    ("layer", "agent", "bad", "good"),
    [
        ("mdl", "discoverer", edit(REACH, "for j in []:"), f"```python\n{THOROUGH}```"),
        ("mcl", "consolidator", edit("return 0", "return 0 + 0", 4), edit("def unused():\n    return 0", "", 0)),
        ("ssl-1", "compressor", plan(idle=90), plan(idle=20)),
        ("ssl-2", "enhancer", plan(idle=60, reach=1), plan(idle=10, reach=30)),
    ],
    ids=["discoverer", "consolidator", "compressor", "enhancer"],
)
async def test_each_agent_rejects_one_candidate_and_accepts_one_in_docker(tmp_path, layer, agent, bad, good):
    need_sandbox("docker")
    without = ["tuner", *(other for other in ("mdl", *ONLY_DISCOVERY) if other != layer)]
    await toy.create_run(tmp_path, Solver(toy.MECHANISM, toy.schedule(idle=60)), blocks=6, without=without)
    state, candidates, _ = await run(
        tmp_path, in_turn(bad, good), agent_models={agent: "own"}, sandbox="docker", evaluations=2
    )
    assert [(c.agent, c.outcome.status) for c in candidates] == [(agent, "rejected"), (agent, "accepted")], candidates
    assert state["best"] == candidates[-1].solver and state["tokens"] > 0
    assert (state["test"]["verdict"] == "better") == (agent != "consolidator")
    async with open_store(tmp_path) as store:
        best = await store.solver("best")
    assert (best.origin, best.generated) == ("model:own", True)


async def test_under_the_papers_rule_a_lineage_passes_the_four_agents_in_turn(tmp_path):
    await toy.create_run(tmp_path, acceptance="paper", without=["tldr"])
    script = in_turn(edit(*WARM_START, 4), edit("def unused():\n    return 0", "", 0), plan(idle=30), plan(reach=30))
    _, candidates, prompts = await run(tmp_path, script, evaluations=4)
    assert [c.agent for c in candidates] == ["discoverer", "consolidator", "compressor", "enhancer"]
    assert [c.outcome.status for c in candidates] == ["accepted", "accepted", "rejected", "accepted"]
    assert [c.parent for c in candidates[1:]] == [candidates[0].solver, candidates[1].solver, candidates[1].solver]
    assert all("equation" in c.outcome.reason for c in candidates) and not any("tuner" in text for text in prompts)


async def test_a_refactor_that_changes_what_the_solver_does_is_judged_as_a_new_mechanism(tmp_path):
    await toy.create_run(tmp_path, toy.GOOD, without=["mdl", "ssl-1", "ssl-2"])
    state, (candidate,), _ = await run(tmp_path, in_turn(edit(REACH, "for j in []:")), evaluations=1)
    assert candidate.outcome.reason.startswith("worse") and "its replay differed" in candidate.outcome.reason
    assert state["best"] == toy.GOOD.id


async def test_the_tuner_sets_a_knob_of_the_best_solver_with_no_reply(tmp_path):
    await toy.create_run(tmp_path, Solver(toy.MECHANISM, toy.schedule(reach=5)), goal="quality", without=["mcl"])
    state, candidates, prompts = await run(tmp_path, in_turn(edit(REACH, "for j in []:")), evaluations=1)
    async with open_store(tmp_path) as store:
        best = (await store.solver("best")).solver
    assert len(prompts) == len(candidates) == 1 and state["test"]["verdict"] == "better"
    assert best.mechanism == toy.MECHANISM and best.schedule["loop"][0]["knobs"]["reach"] > 5


async def test_a_new_knob_is_tuned_before_its_mechanism_is_judged(tmp_path):
    seed = Solver(toy.MECHANISM, toy.schedule(reach=7))
    await toy.create_run(tmp_path, seed, blocks=24, goal="quality", without=["mcl"])
    wider = toy.MECHANISM.replace("reach=(1, 30)", "reach=(1, 30), far_out=(0.1, 9.0)")
    wider = wider.replace("reach=2)", "reach=2, far_out=1.0)").replace("i + reach", "i + int(reach * far_out)")
    _, (candidate,), _ = await run(tmp_path, in_turn(f"```python\n{wider}```"), evaluations=1)
    assert candidate.outcome.status == "accepted" and "suggested far_out 1 to" in candidate.idea


async def test_a_mechanism_may_bring_its_schedule_and_a_prompt_says_what_an_engineer_needs(tmp_path):
    await toy.create_run(tmp_path, Solver(toy.MECHANISM, toy.schedule(reach=7)), without=ONLY_DISCOVERY)
    counting = edit('"""One pass of 2-opt, reversing at most `reach` nodes at a time."""', 'state.count("passes")', 4)
    script = in_turn(f"{counting}\n{plan(reach=30)}", edit(REACH, "for j in []:"))
    _, (first, _), prompts = await run(tmp_path, script, evaluations=2)
    assert first.outcome.status == "accepted" and '"reach": 30' in prompts[1]
    told = ["`coords`: float64 array of shape", "Noise: between two seeds", "It is weakest on", "calls a second"]
    assert all(text in prompts[0] for text in told) and "Already tried" not in prompts[0]
    assert re.search(r"counted, per second: [\d,]+ passes", prompts[1]) and "Part of this parent" in prompts[1]


@pytest.mark.parametrize(
    ("reply", "status", "told"),
    [
        ("I would rather not.", "syntax", "python"),
        (edit(REACH, "for j in range(:"), "syntax", "line "),
        (edit("import time", "import time, scipy", 0), "compile", "scipy"),
        (edit(REACH, "for j in [1 / 0]:"), "crash", "ZeroDivisionError"),
        (
            edit("offer(state)\n\n\n@operator(reach=(1, 30))", "state.offer([0], 0)\n@operator(reach=(1, 30))", 4),
            "infeasible",
            "size",
        ),
    ],
)
async def test_a_failure_is_named_and_goes_back_a_bounded_number_of_times(tmp_path, reply, status, told):
    await toy.create_run(tmp_path, without=ONLY_DISCOVERY)
    script = lambda request: reply if "# Repair" not in request["messages"][0]["content"] else "No."  # noqa: E731
    state, _, prompts = await run(tmp_path, script, evaluations=1, repairs=2)
    assert len(prompts) == 3 and (state["evaluations"], state["failed"], state["best"]) == (1, 1, toy.SEED.id)
    repair = prompts[1].partition("# Repair")[2]
    assert f"`{status}`" in repair and told in repair


async def test_a_repair_can_succeed_and_a_duplicate_is_not_run_again(tmp_path):
    await toy.create_run(tmp_path, toy.GOOD, without=ONLY_DISCOVERY)
    worse = edit(REACH, "for j in []:")
    script = in_turn(edit(REACH, "for j in [1 / 0]:"), edit("for j in [1 / 0]:", "for j in []:"), worse)
    _, candidates, prompts = await run(tmp_path, script, evaluations=2)
    assert [candidate.outcome.status for candidate in candidates] == ["rejected", "duplicate"]
    assert "an edit. => worse" in prompts[2] and "loop[0] improve" in prompts[2]


async def test_a_repair_that_repeats_the_fault_is_still_a_failure(tmp_path):
    await toy.create_run(tmp_path, without=ONLY_DISCOVERY)
    broken = f"```python\n{toy.MECHANISM.replace(REACH, 'for j in [1 / 0]:')}```"
    state, _, _ = await run(tmp_path, in_turn(broken), evaluations=1)
    assert state["failures"] == {"crash": 1}


@pytest.mark.parametrize("acceptance", ["paired", "paper"])
async def test_offline_mode_improves_the_seed_and_no_choice_sees_a_test_instance(tmp_path, acceptance):
    await toy.create_run(tmp_path, Solver(WARM, toy.schedule(idle=10)), acceptance=acceptance, without=["ssl-1"])
    state, candidates, _ = await run(tmp_path, evaluations=16)
    assert state["test"]["b"]["gap"] < state["test"]["a"]["gap"]
    async with open_store(tmp_path) as store:
        rows, slots, best = await store.instances.rows(), await store.solvers.slots(), await store.solver("best")
    cases = [c for one in candidates for c in one.outcome.cases] + [
        c for s in slots.values() for m in s for c in m.cases
    ]
    assert "test" not in {rows[case.instance].split for case in cases}
    assert len({row.digest for row in rows.values()}) == len(rows)
    assert (state["tokens"], best.generated) == (0, False) and all(len(slot) <= 5 for slot in slots.values())


async def test_an_outclassed_seed_leaves_the_population(tmp_path):
    await toy.create_run(tmp_path, Solver(toy.MECHANISM, toy.schedule(1, rounds=6)), without=ONLY_DISCOVERY)
    _, (candidate,), _ = await run(tmp_path, in_turn(edit(REACH, "for j in range(i + 1, n):")), evaluations=1)
    async with open_store(tmp_path) as store:
        assert [member.solver for member in (await store.solvers.slots())[POPULATION]] == [candidate.solver]


async def test_sampling_always_starts_from_the_seed_and_hears_nothing_back(tmp_path):
    await toy.create_run(tmp_path, strategy="sampling")
    script = in_turn(*(edit(REACH, f"for j in range(i + 1, min(n, i + {k})):") for k in (30, 9, 3)))
    state, candidates, prompts = await run(tmp_path, script, evaluations=3)
    assert Counter((c.agent, c.parent) for c in candidates) == {("discoverer", toy.SEED.id): 3}
    assert state["best"] != toy.SEED.id and not any("Already tried" in prompt for prompt in prompts)


@pytest.mark.parametrize("without", [[], ["plr"]])
async def test_each_group_is_served_by_the_solver_that_suits_it(tmp_path, without):
    """The seed searches only on round instances, and the candidate only on thin ones."""
    rule = 'for j in range(i + 1, n) if np.linalg.cond(np.cov(state.instance["coords"].T)) {} 6 else []:'
    seed = Solver(WARM.replace(REACH, rule.format("<")), toy.GOOD.schedule)
    await toy.create_run(tmp_path, seed, without=ONLY_DISCOVERY + without, blocks=6)
    _, (candidate,), _ = await run(tmp_path, in_turn(edit(rule.format("<"), rule.format(">"))), evaluations=1)
    async with open_store(tmp_path) as store:
        library = await store.library()
    served = [library.route_instance(toy.PROBLEM, toy.instance(k).data).entry.solver.id for k in (0, 1)]
    assert served == ([library.generalist.solver.id] * 2 if without else [seed.id, candidate.solver])
