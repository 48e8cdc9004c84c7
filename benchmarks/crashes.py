"""Kills a daemon with SIGKILL at random moments, repeats its command each time, and checks what is left. Linux only.

python -m benchmarks.crashes [--kills 20] [--sandbox docker]
"""

import argparse
import asyncio
import contextlib
import json
import os
import platform
import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from heurforge.sandbox.harness import seccomp
from heurforge.sandbox.harness.supervisor import PR_SET_CHILD_SUBREAPER
from tests.support import toy
from tests.support.daemon import alive, decided, evolving, proposer, query, until
from tests.support.endpoint import ScriptedEndpoint

EVALUATIONS_PER_KILL = 15
RECORDS = {
    "evaluations": "SELECT id, solver, decided FROM candidates WHERE status != 'pending'",
    # More runs revise an undecided outcome, and no other.
    "verdicts": "SELECT id, status, reason FROM candidates WHERE status != 'pending' AND reason NOT LIKE 'undecided%'",
    "replies": "SELECT id, candidate, attempt, reply FROM prompts WHERE reply IS NOT NULL",
    "runs": "SELECT * FROM runs",
}
HARM = ("lost", "asked twice", "orphan processes", "orphan containers", "failed integrity checks", "miscounted")


def inspect(folder):
    """Reads a copy, so that recovering from the kill is left to the next daemon."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch, "copy")))
        records = {name: set(query(copy, sql)) for name, sql in RECORDS.items()}
        sound = query(copy, "PRAGMA integrity_check") == [("ok",)] and not query(copy, "PRAGMA foreign_key_check")
        return records, len(query(copy, "SELECT id FROM prompts WHERE reply IS NULL")), sound


def containers(pids, *, stopped_too):
    import docker

    with contextlib.closing(docker.from_env()) as client:
        labels = [f"heurforge.owner={platform.node()}:{pid}" for pid in pids]
        return [found for label in labels for found in client.api.containers(all=stopped_too, filters={"label": label})]


def lingering(find):
    """What `find` still returns after time enough to end."""
    deadline = time.monotonic() + 20
    while (found := find()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return len(found)


@contextlib.contextmanager
def adopting():
    """Makes orphans this process's children. Yields a function that lists them."""
    earlier = set(psutil.Process().children(recursive=True))
    seccomp.prctl(PR_SET_CHILD_SUBREAPER, 1)
    try:
        yield lambda: alive(set(psutil.Process().children(recursive=True)) - earlier)
    finally:
        seccomp.prctl(PR_SET_CHILD_SUBREAPER, 0)
        for child in set(psutil.Process().children()) - earlier:
            child.kill()
            os.waitpid(child.pid, 0)


def await_moment(folder, daemon, rng):
    """One kill in four comes during start-up, and the others among the evaluations."""
    if rng.random() < 0.25:
        time.sleep(rng.uniform(0.3, 2.5))
        return
    target = decided(folder) + rng.randint(1, 6)
    until(lambda: decided(folder) >= target or daemon.poll() is not None)
    time.sleep(rng.uniform(0, 0.3))


def measure(folder, kills, sandbox, seed=0):
    rng, propose, budget = random.Random(seed), proposer(), EVALUATIONS_PER_KILL * (kills + 1)
    asyncio.run(toy.create_run(folder))
    figures = Counter(dict.fromkeys(("kills", *HARM), 0))
    pids, before = [], dict.fromkeys(RECORDS, frozenset())

    def script(request):
        time.sleep(random.uniform(0, 0.3))
        return propose(request)

    with ScriptedEndpoint(script) as server, adopting() as orphans:
        flags = ["--model", "scripted", "--base-url", server.url, "--evaluations", budget, "--lineages", 3]
        for life in range(kills + 1):
            asked = len(server.requests)
            with evolving(folder, *flags, "--sandbox", sandbox, "--workers", 1) as daemon:
                pids.append(daemon.pid)
                if life < kills:
                    await_moment(folder, daemon, rng)
                else:
                    daemon.wait(600)
            if daemon.returncode not in (0, -9):
                raise RuntimeError(daemon.output())
            if daemon.returncode == -9:
                figures["kills"] += 1
            figures["orphan processes"] += lingering(orphans)
            if sandbox == "docker":  # one that was created but never started waits for the next daemon to remove it
                figures["orphan containers"] += lingering(lambda: containers(pids, stopped_too=life == kills))  # noqa: B023
            now, unanswered, sound = inspect(folder)
            announced = {int(number) for number in re.findall(r"^\S+ #(\d+) ", daemon.output(), re.M)}
            figures["lost"] += len(announced - {row[0] for row in now["evaluations"]})
            figures["lost"] += sum(len(before[name] - now[name]) for name in RECORDS)
            unstored = len(server.requests) - asked - len(now["replies"] - before["replies"])
            figures["requests cut off by a kill"] += min(unstored, unanswered)
            figures["asked twice"] += max(0, unstored - unanswered)
            if not sound:
                figures["failed integrity checks"] += 1
            before = now
    figures["miscounted"] = abs(len(now["evaluations"]) - budget)
    return dict(figures) | {name: len(rows) for name, rows in now.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--sandbox", default="bubblewrap", choices=["docker", "bubblewrap", "process"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure(Path(scratch, "run"), options.kills, options.sandbox, options.seed)
    print(json.dumps(figures, indent=2))
    if figures["kills"] != options.kills or any(figures[name] for name in HARM):
        sys.exit(1)


if __name__ == "__main__":
    main()
