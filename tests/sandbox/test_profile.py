"""What a solver says of its own work."""

import textwrap

from heurforge.sandbox.base import Job
from heurforge.sandbox.conformance import HEADER
from heurforge.solvers.contract import Counters
from heurforge.solvers.solver import Solver
from tests.support import toy


async def profile(executor, body, repeat=3, seconds=10.0):
    source = f"{HEADER}@operator()\ndef setup(state):\n    state.offer(state.initial, 1.0)\n"
    source += f"@operator()\ndef work(state):\n{textwrap.indent(body, '    ')}\n"
    solver = Solver(source, {"start": [{"op": "work", "repeat": repeat}], "stop": {"seconds": seconds}})
    (result,) = await executor.run([Job(solver, toy.instance(), 1, seconds)])
    assert result.ok, result.error
    return result.phases


async def test_counts_are_added_up(executor):
    phases = await profile(executor, "state.count('kicks')\nstate.count('moves', np.int32(5))")
    assert list(phases) == ["setup", "start[0] work", "count kicks", "count moves"]
    assert phases["count kicks"] == {"calls": 3, "seconds": 0.0, "gain": 0.0}
    assert phases["count moves"]["calls"] == 15


async def test_counts_are_bounded_in_number_and_length(executor):
    phases = await profile(executor, "for k in range(999): state.count(str(k) + 'x' * 999)")
    counts = {label: row["calls"] for label, row in phases.items() if label.startswith("count ")}
    assert list(counts.values()) == [3] * Counters.MAX_NAMES
    assert {len(label) for label in counts} == {len("count ") + Counters.MAX_LENGTH}


async def test_a_mechanism_may_keep_its_own_data_under_that_name(executor):
    for body in ("state.count = 1\nstate.count += 1", "state.count = getattr(state, 'count', 0) + 1"):
        assert list(await profile(executor, body)) == ["setup", "start[0] work"]


async def test_a_solver_that_is_killed_at_the_deadline_keeps_its_last_profile(executor):
    body = (
        "state.count('moves', 7)\nif state.seed:\n    time.sleep(99 if hasattr(state, 'once') else 0.2)\nstate.once = 1"
    )
    phases = await profile(executor, body, seconds=1.5)
    assert phases["start[0] work"]["calls"] == 1 and phases["start[0] work"]["seconds"] >= 0.2
    assert phases["count moves"]["calls"] == 7
