"""A replay has to be blind to a refactor, and to nothing else."""

import textwrap

import numpy as np
import pytest

from heurforge.problems.base import Instance
from heurforge.problems.registry import builtin
from heurforge.sandbox.base import Job
from heurforge.sandbox.conformance import HEADER
from heurforge.sandbox.pool import LocalExecutor
from heurforge.sandbox.process import ProcessSandbox
from heurforge.solvers.solver import Solver
from tests.support import toy

SETUP = """
@operator()
def setup(state):
    state.value = 0.0

def move(state):
    state.value -= 1
    state.count("moves")
    state.offer(state.rng.permutation(state.size), state.value)
"""


def job(body, top="", seed=0, calls=10, seconds=1.0, stop=1.0):
    source = f"{HEADER}{top}\n{SETUP}\n@operator()\ndef work(state):\n{textwrap.indent(body, '    ')}\n"
    solver = Solver(source, {"loop": [{"op": "work"}], "stop": {"seconds": stop}})
    return Job(solver, toy.instance(), seed, seconds, calls=calls)


async def digests(executor, *jobs):
    results = await executor.run(jobs)
    assert [result.error for result in results if not result.ok] == []
    return [result.offers for result in results]


async def test_the_digest_follows_seed_and_calls_and_only_a_replay_has_one(executor):
    variants = [{}, {}, {"seed": 1}, {"calls": 11}, {"calls": None, "seconds": 0.2}]
    first, again, reseeded, longer, plain = await digests(executor, *(job("move(state)", **v) for v in variants))
    assert first == again
    assert len({first, reseeded, longer}) == 3
    assert plain == ""


async def test_every_clock_spreads_the_schedules_budget_over_the_calls(executor):
    body = (
        "clocks = (time.perf_counter(), time.time(), monotonic(), kept(), time.time_ns() / 1e9)\n"
        "state.count(f'{state.progress():.2f} {max(clocks):.2f} {min(clocks):.2f}')"
    )
    top = "from time import monotonic\ndef kept(clock=time.process_time):\n    return clock()"
    (result,) = await executor.run([job(body, top, calls=4, seconds=50.0, stop=8.0)])
    seen = [label for label in result.phases if label.startswith("count")]
    assert seen == ["count 0.25 2.00 2.00", "count 0.50 4.00 4.00", "count 0.75 6.00 6.00"]


async def test_a_loop_on_the_clock_ends_soon_and_an_extra_read_does_not_shift_it(executor):
    top = "def left(state):\n    return state.time_left()"
    loop = "for _ in range(10**4):\n    if left(state) <= 0:\n        break\n    move(state)"
    plain, extra = await executor.run([job(loop, top), job(f"left(state)\n{loop}\nstate.elapsed()", top)])
    assert plain.offers == extra.offers != ""
    assert plain.phases["loop[0] work"]["calls"] == 9
    assert 9 < plain.phases["count moves"]["calls"] < 100


async def test_offers_count_before_they_are_thinned_and_their_integer_width_does_not(executor):
    many = "for k in range(300):\n    state.value -= 1\n    state.offer(np.roll(state.initial, {}), state.value)"
    narrow = many.replace("state.initial", "state.initial.astype(np.int16)")
    bodies = [many.format("k"), narrow.format("k"), many.format("k + (k == 250)")]
    first, refactored, changed = await digests(executor, *(job(body, calls=2) for body in bodies))
    assert first == refactored != changed


async def test_a_replay_that_does_not_end_is_a_timeout_with_no_digest(executor, monkeypatch):
    monkeypatch.setattr("heurforge.sandbox.worker.REPLAY_EXTRA_SECONDS", 0.1)
    (result,) = await executor.run([job("move(state)\nwhile state.seed: pass", seed=1, seconds=0.01)])
    assert (result.status, result.offers) == ("timeout", "")


COMPILED = """
from numba import njit, objmode
from time import perf_counter

@njit
def turns():
    with objmode(began="float64"):
        began = time.perf_counter()
    count, now = 0, began
    while now < began + 0.01:
        count += 1
        with objmode(now="float64"):
            now = perf_counter()
    return count
"""


@pytest.mark.slow
async def test_compiled_code_sees_the_scripted_clock(executor):
    (result,) = await executor.run([job("state.count('turns', turns())", COMPILED)])
    assert result.ok, result.error
    assert result.phases["count turns"]["calls"] == 9 * 4


async def test_an_online_replay_digests_the_decisions_and_never_runs_out_of_time():
    def policy(decision):
        source = f"{HEADER}{SETUP}\n@operator()\ndef place(state, size):\n    assert state.time_left() > 0\n"
        solver = Solver(f"{source}    return {decision}\n", {"loop": [{"op": "place"}], "stop": {"seconds": 5}})
        return Job(solver, Instance("ones", {"sizes": np.ones(6, int), "capacity": 10**6}), 0, 5.0, calls=3)

    problem = builtin("bpp")
    executor = LocalExecutor(ProcessSandbox(), problem, problem.dummies(), workers=1)
    try:
        first, refactored, changed = await digests(executor, *map(policy, ["state.step", "+state.step", "0"]))
    finally:
        await executor.close()
    assert first == refactored != changed


def test_a_replay_needs_a_call():
    with pytest.raises(ValueError, match="at least one call"):
        job("pass", calls=0)
