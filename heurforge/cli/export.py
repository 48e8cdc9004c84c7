"""heurforge export"""

from pathlib import Path
from typing import Annotated

import typer

from heurforge.cli import common
from heurforge.cli.common import emit, run_async, say, warn


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    run: common.OptionalRun = None,
    problem: Annotated[str | None, typer.Option(help=f"Without --run: {common.PROBLEMS}.")] = None,
    solver: common.SolverName = None,
    json: common.Json = False,
) -> None:
    """Write the solvers and their router as a folder that needs only numpy and numba."""
    from heurforge.library.export import export as write
    from heurforge.library.retriever import Retriever
    from heurforge.solvers.library import Library
    from heurforge.solvers.router import Router

    retriever = run_async(Retriever.open(run, problem, solver, notify=warn))
    library = Library(Router(), retriever.fixed) if retriever.fixed else retriever.library
    library = write(retriever.problem, library, out)
    solvers = sorted({entry.solver.id for entry in library.entries()})
    generated = any(entry.generated for entry in library.entries())
    if json:
        emit({"out": str(out), "solvers": solvers, "generated": generated, "sandboxed": False})
        return
    count = "1 solver" if len(solvers) == 1 else f"{len(solvers)} solvers"
    say(f"Wrote {count}. To use: python {out / 'solve.py'} FILE")
    who = ", and a language model wrote some of it" if generated else ""
    say(f"That runs the code with no sandbox{who}. Read {out / 'mechanisms'} first.")
