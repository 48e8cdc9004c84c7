"""heurforge check"""

from pathlib import Path
from typing import Annotated

import typer

from heurforge.cli import common
from heurforge.cli.common import emit, run_async, say


def check(
    file: Annotated[str, typer.Argument(help="A problem file.")],
    instances: Annotated[Path | None, typer.Option(metavar="DIR|FILE", help="Also try these files.")] = None,
    encoding: common.Encoding = None,
    sandbox: common.Sandbox = "auto",
    json: common.Json = False,
) -> None:
    """Test a problem file and its seed solver, before any token is spent."""
    from heurforge.daemon.checking import check as examine
    from heurforge.problems.loading import load_problem

    found: dict[str, list[str]] = {"ok": [], "warning": []}

    def report(level: str, text: str) -> None:
        found[level].append(text)
        if not json:
            say(f"{level}: {text}")

    run_async(examine(load_problem(file), str(instances) if instances else None, sandbox, report, encoding))
    if json:
        emit({"passed": found["ok"], "warnings": found["warning"]})
    else:
        say("Ready for `heurforge evolve`.")
