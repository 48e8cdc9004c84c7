"""The run's problem, restored once: a user's own costs a process to load."""

import asyncio
import functools
import json

from heurforge.problems.base import Problem
from heurforge.problems.loading import restore_problem
from heurforge.store.store import Store


async def problem_of(store: Store) -> Problem:
    return await asyncio.to_thread(_restored, json.dumps(await store.get("problem")))


async def sign_of(store: Store) -> int:
    """Runs none of a user's definition, so that looking at someone else's run is safe."""
    return -1 if (await store.get("problem"))["maximise"] else 1


@functools.lru_cache(maxsize=1)
def _restored(record: str) -> Problem:
    return restore_problem(json.loads(record))
