"""Whole runs in a sandbox, on a few instances of each task. All replies here are scripted."""

import asyncio
import itertools
from dataclasses import replace

import pytest

from heurforge.agents.dash import grouped
from heurforge.agents.dyca import AGENTS, strategy
from heurforge.agents.dyca.briefs import next_brief
from heurforge.agents.dyca.ledger import Ledger
from heurforge.agents.proposing.briefing import Briefing
from heurforge.daemon.evolve import evolve
from heurforge.errors import InputError
from heurforge.library.retriever import Retriever
from heurforge.library.solving import open_service
from heurforge.problems import generation
from heurforge.problems.registry import builtin
from heurforge.settings import Settings
from heurforge.solvers.seeds import backbone
from heurforge.solvers.solver import Solver
from heurforge.store.solvers import POPULATION
from heurforge.store.store import open_store
from tests.support import toy
from tests.support.endpoint import ScriptedEndpoint, in_turn

EDITS = {
    "tsp": ("constructive", "remote: float = 0.0", "remote: float = 0.{}"),
    "cvrp": ("constructive", "outward: float = 0.0", "outward: float = 0.{}"),
    "bpp": ("greedy", "penalty: float = 0.0", "penalty: float = 0.{}"),
    "lander": ("steering", "sink: float = 0.5", "sink: float = 0.{}"),
}
FLAGS = {"sandbox": "process", "workers": 1, "lineages": 1}


def small(name):
    """A bound from the initial solution spares the reference runs."""
    problem = builtin(name)
    source = replace(problem.distributions["dyca-quick"], train=4, validation=3, test=2, horizon=generation.seconds(20))
    bound = problem.bound or (lambda data: 0.5 * problem.check(data, problem.initial(data)))
    return replace(problem, distributions={"quick": source}, bound=bound)


def reply(source):
    return f"Idea: scripted.\n```python\n{source}```"


def toy_replies():
    numbers = itertools.count()

    def script(request):
        if "Reply with the list alone" in request["messages"][0]["content"]:
            return "- Reach further."
        n = next(numbers)
        return reply(
            toy.MECHANISM.replace("i + reach", f"i + {3 + n % 9}").replace("range(1, n)", f"range({1 + n // 9}, n)")
        )

    return script


async def run(problem, folder, script=None, listener=lambda event: None, **given):
    with ScriptedEndpoint(script) as server:
        source = {"model": "scripted", "base_url": server.url} if script else {}
        return await evolve(problem, folder, FLAGS | source | given, listener)


@pytest.mark.parametrize("name", EDITS)
async def test_each_task_evolves_offline_and_then_through_an_endpoint(name, tmp_path):
    (seed, old, new), digits, problem = EDITS[name], itertools.count(3), small(name)
    await run(problem, tmp_path, strategy="dyca", evaluations=3)
    mechanism = backbone(name, seed).mechanism
    state = await run(
        problem, tmp_path, lambda _: reply(mechanism.replace(old, new.format(next(digits)))), evaluations=4
    )
    assert (state["state"], state["evaluations"], state["failed"], state["duplicate"]) == ("finished", 4, 0, 0)
    async with open_store(tmp_path) as store:
        origins = [(await store.solvers.get(c.solver)).origin for c in await store.candidates.after(0)]
        assert origins == ["offline"] * 3 + ["model:scripted"] and await store.get("clusters")
    figures = state["test"]["portfolio"]
    single, best = (figures["choices"][choice] for choice in ("single", "best"))
    assert all(b <= s for b, s in zip(best["gaps"], single["gaps"], strict=True)) and len(best["gaps"]) == 2
    assert figures["hindsight"] == (name in ("bpp", "lander"))


async def test_a_candidate_that_fails_one_instance_gets_no_place_however_good_elsewhere(tmp_path):
    await toy.create_run(tmp_path, strategy="dyca")
    async with open_store(tmp_path) as store:
        hardest = max(row.size for row in (await store.instances.rows()).values() if row.split == "train")
    strong = toy.MECHANISM.replace("min(n, i + reach)", "n")
    shirker = strong.replace("    points =", f"    assert state.size < {hardest}\n    points =")
    state = await run(toy.PROBLEM, tmp_path, lambda _: reply(shirker), evaluations=1, repairs=0)
    assert (state["failures"], state["best"]) == ({"crash": 1}, toy.SEED.id)
    state = await run(toy.PROBLEM, tmp_path, lambda _: reply(strong), evaluations=2)
    async with open_store(tmp_path) as store:
        failed, honest = await store.candidates.after(0)
        placed = {member.solver for members in (await store.solvers.slots()).values() for member in members}
    assert failed.solver not in placed and state["best"] == honest.solver


async def test_a_constructive_run_refuses_the_search_toolkit(tmp_path):
    source = backbone("tsp", "constructive").mechanism.replace("import geometry", "import geometry, tsp")
    await run(small("tsp"), tmp_path, in_turn(reply(source)), strategy="dyca", evaluations=1, repairs=0)
    async with open_store(tmp_path) as store:
        assert "may import only" in (await store.candidates.get(1)).outcome.reason
        assert "kernels import tsp" not in (await store.prompts.of(1))[0].text


async def snapshot(folder):
    async with open_store(folder) as store:
        proposed = [(c.agent, c.solver, c.outcome.status) for c in await store.candidates.after(0)]
        return proposed, await store.solvers.slots(), await Ledger.load(store), await store.get("clusters")


async def test_a_run_that_is_stopped_again_and_again_ends_like_one_that_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(strategy, "INTERVAL", 4)
    whole, broken = [await toy.create_run(tmp_path / name, strategy="dyca", evaluations=12) for name in "ab"]
    await run(toy.PROBLEM, whole)
    for runs in (40, 75, 130, 165):
        task = asyncio.create_task(run(toy.PROBLEM, broken))
        async with open_store(broken) as store:
            while not task.done() and await store.database.value("SELECT count(*) FROM runs") < runs:
                await asyncio.sleep(0.01)
        assert task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    await run(toy.PROBLEM, broken)
    assert await snapshot(broken) == (expected := await snapshot(whole))
    assert len(expected[3]) > 1 and len(expected[1]) > 2


async def test_guidelines_are_written_once_for_a_pool_and_retrieval_finds_each_instances_cluster(tmp_path):
    await toy.create_run(tmp_path, strategy="dyca")
    await run(toy.PROBLEM, tmp_path, toy_replies(), evaluations=18, lineages=1)
    async with open_store(tmp_path) as store:
        summarised = [await store.prompts.of(c.id) for c in await store.candidates.after(0) if c.agent == "summariser"]
        ledger, rows, slots = await Ledger.load(store), await store.instances.rows(), await store.solvers.slots()
        assert summarised and all("- Reach further." in prompts[-1].text for prompts in summarised)
        assert sum(prompts[0].attempt < 0 for prompts in summarised) == len(ledger.guidelines)
        briefing = Briefing(store, toy.PROBLEM, Settings(**await store.get("settings")), rows)
        for agent in AGENTS:
            assert "Cluster 1: mean gap" in (await briefing.prompt(await next_brief(briefing, agent)))[0]
        train = {id_: await store.instances.load(id_) for id_, row in rows.items() if row.split == "train"}
        retriever = await Retriever.of_store(store)
    async with open_service(retriever, notify=print, sandbox="process", workers=1) as service:
        for id_ in {rows[id_].grp: id_ for id_ in train}.values():
            solved = await service.solve(train[id_])
            assert (solved.route.group, solved.route.entry.solver.id) == (rows[id_].grp, slots[rows[id_].grp][0].solver)
            assert solved.probe_seconds > 0


async def test_dash_finds_groups_for_a_problem_without_features(tmp_path, monkeypatch):
    monkeypatch.setattr(grouped, "INTERVAL", 3)
    await toy.create_run(tmp_path, grouping="behaviour")
    state = await run(replace(toy.PROBLEM, profile=None), tmp_path, evaluations=6)
    async with open_store(tmp_path) as store:
        history, library, rows = await store.get("clusters"), await store.library(), await store.instances.rows()
        assert POPULATION in await store.solvers.slots()
    assert state["evaluations"] == 6 and len(history) == 2 and history[0]["evaluations"] == 0
    assert library.router.features == [f"anchor_{entry.solver.id}" for entry in library.anchors]
    assert all({row.grp for row in rows.values() if row.split == split} == {0, 1} for split in ("train", "validation"))


async def test_a_seed_that_only_the_clock_would_stop_gives_no_anchors(tmp_path):
    slow = Solver(toy.MECHANISM.replace("milliseconds / 1000", "0.02"), toy.schedule() | {"stop": {"seconds": 0.05}})
    await toy.create_run(tmp_path, slow, grouping="behaviour")
    await run(toy.PROBLEM, tmp_path, evaluations=1)
    async with open_store(tmp_path) as store:
        assert await store.get("anchors") == [] and (await store.get("clusters"))[0]["sizes"] == [16]


async def test_feature_classes_need_features(tmp_path):
    with pytest.raises(InputError, match="needs a problem with a profile"):
        await run(replace(small("lander"), profile=None), tmp_path, strategy="dyca", pools="features")
