"""Real Dask workers, many in one process, whose sandbox only waits and invents a result.

python -m benchmarks.cluster.simulated ADDRESS WORKERS
"""

import asyncio
import itertools
import random
import sys
import time
from types import SimpleNamespace

import dask
import distributed

from heurforge.sandbox.base import WorkerState
from heurforge.sandbox.cluster import remote
from heurforge.solvers.result import Result, Status

JOB_SECONDS = 1.0


class Waiter:
    def __init__(self, sandbox, core, problem, *_):
        self.state, self.problem = WorkerState("", sandbox.name), problem

    def run(self, job):
        time.sleep(JOB_SECONDS)
        self.state.runs += 1
        self.state.busy_seconds += JOB_SECONDS
        initial = self.problem.check(job.instance.data, self.problem.initial(job.instance.data))
        gain = random.uniform(0, 0.01)
        return Result(
            Status.OK, JOB_SECONDS, [(JOB_SECONDS * n / 30, initial * (1 - gain * n / 30)) for n in range(30)]
        )

    def close(self):
        pass


async def main(address, count):
    cores = itertools.count()
    remote.Worker = Waiter
    remote.choose_sandbox = lambda *_, **__: SimpleNamespace(name="simulated", cores=lambda: range(count))
    remote.claim_core = lambda *_: (next(cores), None)
    quiet = {"worker.profile.enabled": False, "admin.tick.interval": "5s", "admin.system-monitor.interval": "5s"}
    dask.config.set({f"distributed.{name}": value for name, value in quiet.items()})
    options = {"nthreads": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    workers = await asyncio.gather(*(distributed.Worker(address, **options).start() for _ in range(count)))
    await asyncio.gather(*(worker.finished() for worker in workers))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
