"""How busy a real daemon and scheduler keep SIMULATED workers, whose jobs only wait for a second.

python -m benchmarks.cluster.scale [--workers 64 128] [--seconds 120] [--lineages-per-worker N]
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.daemon import evolving, query, until


def busy_seconds(run):
    live = query(run, "SELECT value FROM meta WHERE key = 'live'")
    return [worker["busy_seconds"] for (text,) in live for worker in json.loads(text)["workers"]]


def measure(folder, workers, seconds, lineages):
    """The busy share, then the share of a core that daemon, scheduler and simulation take. A warm-up is left out."""
    run = asyncio.run(toy.create_run(folder / "run", groups=4, blocks=4))
    with Cluster(folder) as cluster:
        cluster.start("workers", [sys.executable, "-m", "benchmarks.cluster.simulated", cluster.address, str(workers)])
        until(lambda: cluster.log("workers").count("Registered to") == workers)
        flags = ["--lineages", lineages * workers] if lineages else []
        with evolving(run, "--scheduler", cluster.address, "--forever", *flags) as daemon:
            processes = [psutil.Process(process.pid) for process in (daemon, *cluster.processes.values())]
            until(lambda: sum(busy_seconds(run)) > workers or daemon.poll() is not None)
            samples = []
            for wait in (seconds / 3, seconds):
                time.sleep(wait)
                if daemon.poll() is not None or len(busy := busy_seconds(run)) != workers:
                    raise RuntimeError(daemon.output()[-2000:])
                processor_seconds = [sum(process.cpu_times()[:2]) for process in processes]
                samples.append([time.monotonic(), sum(busy) / workers, *processor_seconds])
    start, end = samples
    elapsed, *used = [after - before for before, after in zip(start, end, strict=True)]
    return [amount / elapsed for amount in used]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[64, 128])
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--lineages-per-worker", type=int, help="by default, the daemon's own choice")
    options = parser.parse_args()
    print("| Simulated workers | Busy | Daemon's CPU | Scheduler's CPU | Simulation's CPU |\n|---|---|---|---|---|")
    for workers in options.workers:
        with tempfile.TemporaryDirectory() as scratch:
            shares = measure(Path(scratch), workers, options.seconds, options.lineages_per_worker)
        print(f"| {workers} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
