"""heurforge report"""

import os
from pathlib import Path
from typing import Annotated

import typer

from heurforge.cli.common import Run, run_async, say
from heurforge.errors import InputError


def report(
    run: Run,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="report.html in the run by default, or here if the run is read-only."),
    ] = None,
    details: Annotated[
        int, typer.Option(min=0, max=10**9, help="How many candidates get their diff, prompts and curves.")
    ] = 200,
) -> None:
    """Write the dashboard as one HTML file that needs no server."""
    from heurforge.store.store import open_store
    from heurforge.web.dashboard.report import report as build

    path = out or (run / "report.html" if os.access(run, os.W_OK) else Path(f"{run.resolve().name}-report.html"))
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must name an .html file, not {path}.")

    async def main() -> str:
        async with open_store(run) as store:
            return await build(store, details)

    html = run_async(main())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, encoding="utf-8")
    say(f"Wrote {path}.")
