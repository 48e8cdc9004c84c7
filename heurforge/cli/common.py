"""Options and output that several commands share."""

import asyncio
import json
import signal
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from heurforge.problems.registry import NAMES
from heurforge.text import printable

T = TypeVar("T")
PROBLEMS = f"{', '.join(NAMES)}, or the path of a Python file"
Run = Annotated[Path, typer.Option("--run", metavar="DIR", help="The run's directory.")]
OptionalRun = Annotated[
    Path | None, typer.Option("--run", metavar="DIR", help="Use this run's library, not the shipped one.")
]
ProblemName = Annotated[str | None, typer.Option("--problem", help=f"{PROBLEMS}; else told from the run or file.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Sandbox = Annotated[str, typer.Option(help="auto, docker, bubblewrap or process.")]
Workers = Annotated[int | None, typer.Option(help="How many cores to use; all by default.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Evaluate on this Dask cluster.")]
SolverName = Annotated[str | None, typer.Option("--solver", help="A solver's id, seed, best, or a backbone's name.")]
TimeLimit = Annotated[float | None, typer.Option(metavar="S", help="Search for this long, whatever the schedule says.")]
Seed = Annotated[int, typer.Option(help="The solver's random seed.")]
Exact = Annotated[bool, typer.Option("--exact-distances", help="Do not round Euclidean distances.")]
Capacity = Annotated[float | None, typer.Option(help="The vehicle capacity, for a CSV file with demands.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, such as cp1252; UTF-8 by default.")
]
Sample = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A past instance, to pick an online problem's policy by.")
]


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def emit(value: Any) -> None:
    print(json.dumps(value), flush=True)


def table(rows: list[list[str]]) -> str:
    """The first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = [[cell.rjust(widths[i]) if i else cell.ljust(widths[0]) for i, cell in enumerate(row)] for row in rows]
    return "\n".join("  ".join(row).rstrip() for row in cells)


def run_async(main: Coroutine[Any, Any, T], *, term_code: int = 128 + signal.SIGTERM) -> T:
    """Ctrl-C and SIGTERM cancel `main`, so that it cleans up. A second signal ends the process at once."""
    received: list[int] = []

    async def guarded() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def cancel(number: int) -> None:
            received.append(number)
            task.cancel()
            signal.signal(number, signal.SIG_DFL)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, cancel, number)
        return await main

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise typer.Exit(term_code if received == [signal.SIGTERM] else 128 + signal.SIGINT) from None
