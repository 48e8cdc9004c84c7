"""Starts or resumes a run."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from heurforge.api.blocking import blocking
from heurforge.daemon.evolve import evolve as run_daemon
from heurforge.problems.loading import load_problem
from heurforge.web.api import serving

start = functools.partial(run_daemon, serve=serving)
"""A run with its HTTP API and dashboard."""


async def evolve_async(
    problem: str | Path, run: str | Path, *, on_event: Callable[[dict[str, Any]], None] | None = None, **settings: Any
) -> dict[str, Any]:
    """Evolves until a budget is spent, and returns what `heurforge status --json` prints. The same call resumes.

    `settings` are the flags of `heurforge evolve`, with underscores. `on_event` gets each line of progress, as a
    dict with `time`, `kind` and `text`.
    """
    given = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
    given = {key: value for key, value in given.items() if value is not None}
    return await start(load_problem(problem), Path(run), given, on_event or (lambda event: None))


evolve = blocking(evolve_async)
