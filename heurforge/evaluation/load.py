"""Load is no verdict: a run that did not have its core is made again, and nothing else ever sees it."""

import asyncio
import math
import os
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from heurforge.errors import InputError
from heurforge.sandbox.base import Job, MachineGone
from heurforge.solvers.result import Result, Status

VARIABLE, TOLERATED = "HEURFORGE_TOLERATED_LOAD", 0.15
"""The share of a run for which others may have its core."""
UNNOTICED_SECONDS = 0.01
"""On top of that share. The system itself takes a core for this long now and then."""
REPEATS = 2
"""A disturbed run is repeated this often at once. After that its partners are too old, and all are made again."""
WATCHED, PAUSE_SECONDS = 8, 2.0
"""The machine is busy when all but two of this many runs were disturbed, and free when at most two were."""

Run = Callable[[Sequence[Job], str | None], Awaitable[list[Result]]]
"""Runs jobs one after another on one core, on the named machine if there is one."""
Announce = Callable[[str, str], Awaitable[None]]
"""Takes the kind of an event, and its text."""


def tolerated_load() -> float:
    text = os.environ.get(VARIABLE) or str(TOLERATED)
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise InputError(f"{VARIABLE} must be a number from 0 to 1, not {text!r}.")
    return share


class CleanRuns:
    def __init__(self, run: Run, announce: Announce) -> None:
        self._run, self._announce, self._tolerated = run, announce, tolerated_load()
        self._latest: deque[bool] = deque(maxlen=WATCHED)
        self.busy = False
        self.disturbed = 0
        """How many runs have been thrown away."""

    async def run(self, jobs: Sequence[Job]) -> list[Result]:
        """Undisturbed results that were made close together, on one machine. It waits for as long as that takes."""
        while True:
            results = []
            for job, first in zip(jobs, await self._run(jobs, None), strict=True):
                if (result := await self._clean(job, first)) is None:
                    break
                results.append(result)
            else:
                return results
            await asyncio.sleep(PAUSE_SECONDS if self.busy else 0)

    async def _clean(self, job: Job, result: Result) -> Result | None:
        """One timeout alone may be an accident that no clock shows, so it takes a second to count."""
        repeats, timed_out = 0, False
        while True:
            if await self._is_disturbed(result):
                if (repeats := repeats + 1) > REPEATS:
                    return None
            elif result.status == Status.TIMEOUT and not timed_out:
                timed_out = True
            else:
                return result
            try:
                (result,) = await self._run([job], result.machine)
            except MachineGone:
                return None

    async def _is_disturbed(self, result: Result) -> bool:
        disturbed = self._tolerated < 1 and result.waited > self._tolerated * result.seconds + UNNOTICED_SECONDS
        self._latest.append(disturbed)
        self.disturbed += disturbed
        if not self.busy and sum(self._latest) >= WATCHED - 2:
            self.busy = True
            await self._announce(
                "busy",
                "The machine is too busy: other work is taking the solvers' cores. Such runs count for nothing, and "
                f"are made again. The run goes on when the cores are free; {VARIABLE}=1 accepts any load.",
            )
        elif self.busy and sum(self._latest) <= 2:
            self.busy = False
            await self._announce("free", "The cores are free again.")
        return disturbed
