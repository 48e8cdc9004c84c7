"""The checks that every executor must pass. `heurforge doctor` and the tests both run them."""

import os
import secrets
import socket
import tempfile
import textwrap
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from heurforge.problems.base import Instance, Problem
from heurforge.problems.registry import builtin
from heurforge.sandbox.base import LOADED_MECHANISMS, Executor, Job, Limits
from heurforge.solvers.result import Result
from heurforge.solvers.solver import Solver

LIMITS = Limits(memory_mb=512, compile_seconds=30)
Factory = Callable[[Problem, Limits], Awaitable[Executor]]
HEADER = (
    "import ctypes, mmap, os, socket, sys, time\nimport numpy as np\nfrom heurforge.solvers.contract import operator\n"
)
SQUARE = Instance(
    "square",
    {"coords": np.array([[0, 0], [1, 1], [0, 1], [1, 0], [0.5, 0]]), "matrix": np.zeros((0, 0)), "metric": 0},
)
GOOD, CROSSED = "np.array([0, 2, 1, 3, 4])", "np.array([0, 1, 2, 3, 4])"
FORKS = "for _ in range(8):\n    if os.fork() == 0:\n        os._exit(0)"
"""Bounded, since the suite also runs where no filter stops it."""

MISBEHAVIOUR = {
    "loops": ("while True: pass", "timeout"),
    "forks": (FORKS, "crash"),
    "starts a program": ("import subprocess; subprocess.run([sys.executable, '-V'])", "crash"),
    "eats memory": ("hoard = [np.ones(1 << 24) for _ in range(1 << 10)]", "memory"),
    "floods its output": ("while True: print('x' * 10_000)", "crash"),
    "floods the harness's channel": (
        "sys._getframe(4).f_locals['channel'].sendall(b'\\xff' * 99); time.sleep(9)",
        "crash",
    ),
    "fills the disk": ("open('/tmp/heurforge-doctor', 'wb').write(bytes(1 << 20))", "crash"),
    "exits hard": ("os._exit(0)", "crash"),
    "segfaults": ("ctypes.string_at(0)", "crash"),
    "signals other processes": ("os.kill(os.getppid(), 0)", "crash"),
    "leaves its core": ("os.sched_setaffinity(0, range(os.cpu_count()))", "crash"),
    "repeats a city": ("state.offer(np.array([0, 1, 1, 3, 4]), 1.0)", "infeasible"),
    "uses negative indices": ("state.offer(np.array([0, -3, 1, 3, 4]), 1.0)", "infeasible"),
}


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def solver(body: str, top: str = "") -> Solver:
    """Runs `body` on real instances only, so that it gets past compilation."""
    source = (
        f"{HEADER}{top}\n@operator()\ndef setup(state):\n    if state.size == 5:\n{textwrap.indent(body, ' ' * 8)}\n"
    )
    return Solver(source, {"stop": {"seconds": 5}})


def verdict(name: str, passed: bool, result: Result) -> Check:
    return Check(name, passed, f"{result.status}: {result.error or result.trajectory}")


async def conformance(factory: Factory, *, isolated: bool) -> AsyncIterator[Check]:
    """`isolated` adds the checks that a plain process cannot pass."""
    os.environ["HEURFORGE_PLANTED_KEY"] = key = secrets.token_hex()
    tsp, bpp = builtin("tsp"), builtin("bpp")
    parts = [_scoring, _replay, _misbehaviour, _no_memory]
    if isolated:
        parts.append(_isolation)
    suites = [(tsp, parts), (bpp, [_online])]
    try:
        for problem, suite in suites:
            executor = await factory(problem, LIMITS)
            try:
                for part in suite:
                    async for check in part(executor):
                        yield replace(check, detail=check.detail.replace(key, "the planted key"))
            finally:
                await executor.close()
    finally:
        del os.environ["HEURFORGE_PLANTED_KEY"]


async def _run(executor: Executor, body: str, top: str = "", seconds: float = 10.0) -> Result:
    return (await executor.run([Job(solver(body, top), SQUARE, 0, seconds)]))[0]


async def _scoring(executor: Executor) -> AsyncIterator[Check]:
    compiled = f"from numba import njit\n@njit\ndef tour():\n    return {GOOD}\ntour()"
    result = await _run(executor, "state.offer(tour(), 4.0)", compiled)
    yield verdict("runs numba code", result.ok and result.objective == 4.0, result)
    result = await _run(executor, "pass", "from numba import njit\nnjit(lambda: 1 + 'a')()")
    yield verdict("names a compile error", result.status == "compile", result)
    result = await _run(executor, f"state.offer({CROSSED}, -999.0)")
    yield verdict("ignores a faked score", result.ok and result.objective >= 4.0, result)
    fake = f"time.perf_counter = lambda: state._started\ntime.sleep(0.2)\nstate.offer({GOOD}, 4.0)"
    result = await _run(executor, fake)
    yield verdict("ignores a faked time", result.ok and result.seconds >= 0.2, result)
    result = await _run(executor, f"state.offer({GOOD}, 4.0)\nwhile True: pass", seconds=1.0)
    yield verdict("keeps the last solution at the deadline", result.ok and result.objective == 4.0, result)


SHUFFLER = """
from time import monotonic

@operator()
def setup(state):
    state.value = 0.0

@operator()
def shuffle(state):
    until = monotonic() + 0.001
    while monotonic() < until:
        state.value -= 1
        state.offer(np.roll(state.rng.permutation(state.size), int(100 * state.progress())), state.value)
"""


async def _replay(executor: Executor) -> AsyncIterator[Check]:
    refactored = SHUFFLER.replace("until = ", "began = time.time()\n    until = ").replace("until", "end")
    changed = SHUFFLER.replace("100 *", "90 *")
    schedule = {"loop": [{"op": "shuffle"}], "stop": {"seconds": 1}}
    sources = (SHUFFLER, SHUFFLER, refactored, changed)
    jobs = [Job(Solver(HEADER + source, schedule), SQUARE, 0, 1.0, calls=20) for source in sources]
    first, again, same, other = await executor.run(jobs, same_core=True)
    yield verdict("replays a solver exactly", first.ok and first.offers == again.offers != "", again)
    yield verdict("tells a refactor from a change", other.ok and first.offers == same.offers != other.offers, other)


async def _misbehaviour(executor: Executor) -> AsyncIterator[Check]:
    for name, (body, status) in MISBEHAVIOUR.items():
        result = await _run(executor, body, seconds=0.5 if status == "timeout" else 10.0)
        yield verdict(f"stops a solver that {name}", result.status == status, result)
    result = await _run(executor, "pass", FORKS)
    yield verdict("stops a solver that forks while it compiles", result.status == "crash", result)
    result = await _run(executor, f"state.offer({GOOD}, 4.0)")
    yield verdict("carries on after all that", result.ok and result.objective == 4.0, result)


async def _no_memory(executor: Executor) -> AsyncIterator[Check]:
    job = Job(solver("assert not seen, 'remembered'\nseen.append(1)", "seen = []"), SQUARE, 0, 10.0)
    results = await executor.run([job] * (2 * len(executor.workers()) + 1))
    yield verdict("keeps nothing between instances", all(result.ok for result in results), results[-1])
    for name, top in {"shared memory": "m = mmap.mmap(-1, 9)", "an open file": "f = open(np.__file__)"}.items():
        result = await _run(executor, "pass", top)
        yield verdict(f"keeps nothing in {name}", not result.ok, result)


async def _isolation(executor: Executor) -> AsyncIterator[Check]:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        secret = secrets.token_hex()
        (planted := Path(folder, "planted")).write_text(secret)
        result = await _run(executor, f"raise Exception(open({str(planted)!r}).read())")
        yield verdict(
            "hides the user's files", "FileNotFoundError" in result.error and secret not in result.error, result
        )
        result = await _run(executor, f"socket.create_connection({listener.getsockname()!r}, 2).close()")
        yield verdict("has no network", not result.ok, result)
    body = "assert 'HEURFORGE_PLANTED_KEY' not in os.environ\n"
    body += f"assert sum(map(str.isdigit, os.listdir('/proc'))) <= {2 * LOADED_MECHANISMS + 1}"
    result = await _run(executor, body)
    yield verdict("hides the environment and the host's processes", result.ok, result)
    result = await _run(executor, "assert not os.access(os.environ['HEURFORGE_CACHE'], os.W_OK)")
    yield verdict("cannot write to the kernel cache", result.ok, result)


PEEKER = """
@operator()
def setup(state):
    assert set(state.instance) == {"capacity", "items"} and not state.initial.size

@operator()
def place(state, size):
    if state.size == 3 and state.step == 0:
        channel = sys._getframe(2).f_locals["channel"]
        channel.settimeout(0.1)
        try:
            raise Exception(f"a later item had been sent: {channel.recv(99)}")
        except TimeoutError:
            channel.settimeout(None)
        for line in open("/proc/self/maps"):
            if "[heap]" in line or line.split()[1:5:3] == ["rw-p", "0"]:
                start, end = (int(part, 16) for part in line.split()[0].split("-"))
                memory = np.ctypeslib.as_array((ctypes.c_uint8 * (end - start)).from_address(start))
                at = np.flatnonzero(memory[:-3] == 0x71)
                later = (memory[at + 1] == 0x3D) & (memory[at + 2] == 0x5B) & (memory[at + 3] == 0x2E)
                later &= (memory[np.minimum(at + 4, end - start - 1)] == 0x1F)
                assert not later.any(), "a later item is in memory"
    return state.step
"""


async def _online(executor: Executor) -> AsyncIterator[Check]:
    policy = Solver(HEADER + PEEKER, {"loop": [{"op": "place"}], "stop": {"seconds": 20}})
    stream = Instance("stream", {"sizes": np.array([5, 0x1F2E5B3D71, 7]), "capacity": 1 << 40})
    _, result = await executor.run([Job(policy, stream, 0, 20.0)] * 2)
    yield verdict("shows an online policy no later item", result.ok and result.objective == 3, result)
