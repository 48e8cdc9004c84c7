"""Whether a daemon grows or slows over thousands of cheap candidates from a scripted model.

python -m benchmarks.soak [--candidates 5000]
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import toy
from tests.support.daemon import count, decided, evolving, heurforge, proposer, query
from tests.support.endpoint import ScriptedEndpoint

REPLIES_PER_MECHANISM = 60
"""Loading a mechanism costs as much as thirty runs, so most of the discoverer's replies repeat one."""


def command_ms(*arguments):
    times = []
    for _ in range(7):
        began = time.perf_counter()
        heurforge(*arguments).check_returncode()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def wait_for_candidates(run, daemon, candidates):
    """The count, the time and the daemon's processor time, once it has decided this many."""
    while (done := decided(run)) < candidates:
        if daemon.poll() is not None:
            raise RuntimeError(daemon.output()[-2000:])
        time.sleep(0.2)
    return done, time.perf_counter(), sum(psutil.Process(daemon.pid).cpu_times()[:2])


def measure(run, daemon, first, last):
    """Rates from `first` to `last`, and then the other figures during a pause."""
    began, ended = wait_for_candidates(run, daemon, first), wait_for_candidates(run, daemon, last)
    candidates, seconds, processor = (b - a for a, b in zip(began, ended, strict=True))
    heurforge("pause", "--run", run)
    time.sleep(3)
    process = psutil.Process(daemon.pid)
    family = process.children(recursive=True)
    figures = {
        "Daemon's memory, MB": process.memory_info().rss / 1e6,
        "Daemon's file descriptors": process.num_fds(),
        "Daemon's threads": process.num_threads(),
        "Sandbox's processes": len(family),
        "Sandbox's file descriptors": sum(child.num_fds() for child in family),
        "Time per candidate, ms": 1000 * seconds / candidates,
        "Daemon's processor time per candidate, ms": 1000 * processor / candidates,
        "`status`, ms": command_ms("status", "--run", run, "--json"),
        "`retrieve`, ms": command_ms("retrieve", "--run", run, "--profile", run.with_name("profile.json"), "--json"),
    }
    heurforge("resume", "--run", run)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=5000)
    total = parser.parse_args().candidates
    early, width = total // 10, total // 10 * 4 // 5
    with tempfile.TemporaryDirectory() as scratch, ScriptedEndpoint(proposer(REPLIES_PER_MECHANISM)) as server:
        run = asyncio.run(toy.create_run(Path(scratch, "run"), blocks=2, without=["mcl"]))
        run.with_name("profile.json").write_text(json.dumps(toy.PROBLEM.profile(toy.instance().data)))
        model = ["--model", "scripted", "--base-url", server.url, "--lineages", 4]
        with evolving(run, *model, "--forever", "--sandbox", "process", "--workers", 1) as daemon:
            first = measure(run, daemon, early - width, early)
            last = measure(run, daemon, total - width, total)
        print(f"| | At {early:,} | At {total:,} | Ratio |\n|---|---|---|---|")
        for name in first:
            print(f"| {name} | {first[name]:.4g} | {last[name]:.4g} | {last[name] / first[name]:.2f} |")
        outcomes = dict(query(run, "SELECT status, count(*) FROM candidates GROUP BY status"))
        size = sum(path.stat().st_size for path in run.iterdir()) / 1e6
        print(f"\nRates are over {width} candidates. Outcomes: {outcomes}.")
        print(f"{count(run, 'runs'):,} runs of {count(run, 'mechanisms')} mechanisms; {size:.0f} MB on disk.")


if __name__ == "__main__":
    main()
