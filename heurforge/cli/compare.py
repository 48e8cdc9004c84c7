"""heurforge compare"""

from pathlib import Path
from typing import Annotated, Any

import typer

from heurforge.cli import common
from heurforge.cli.common import emit, run_async, say, table, warn
from heurforge.errors import InputError

VERDICTS = {"better": "B is better than A", "worse": "B is worse than A", "inconclusive": "Neither is clearly better"}


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A solver's id, seed, best, or a backbone's name.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The solver to judge against A.")],
    run: common.Run,
    seed: common.Seed = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw the convergence curves.")] = None,
    sandbox: common.Sandbox = "auto",
    workers: common.Workers = None,
    json: common.Json = False,
) -> None:
    """Run two solvers side by side on a run's test instances."""
    from heurforge.experiments import curves
    from heurforge.experiments.comparing import compare_solvers

    if plot and (plot.suffix.lower() != ".svg" or not plot.parent.is_dir()):
        raise InputError(f"--plot needs a name that ends in .svg, in a folder that exists; not {plot}.")
    report = run_async(compare_solvers(run, (a, b), seed=seed, notify=warn, sandbox=sandbox, workers=workers))
    if json:
        emit(report)
    else:
        say(_text(report))
    if plot:
        plot.write_text(curves.plot(report), "utf-8")


def _text(report: dict[str, Any]) -> str:
    solvers, references = report["solvers"], " and ".join(report["references"])
    lines = [f"A is {solvers['a']}, B is {solvers['b']}.", ""]
    lines += [_groups_table(report), "", _convergence_table(report["convergence"]), ""]
    for side in ("a", "b"):
        if failed := report[side]["failed"]:
            lines.append(f"{side.upper()} failed {failed} runs.")
    lines.append(f"{VERDICTS[report['verdict']]} ({references} references).")
    return "\n".join(lines)


def _groups_table(report: dict[str, Any]) -> str:
    rows = [["group", "runs", "gap A", "gap B", "B - A (95% interval)", "s A", "s B", "B - A (95% interval)", "B is"]]
    for name, part in (report["groups"] | {"all": report}).items():
        gaps, seconds = _cells(part, "gap", ".3%"), _cells(part, "seconds", ".3f")
        rows.append([name, str(part["runs"]), *gaps, *seconds, part["verdict"]])
    return table(rows)


def _cells(part: dict[str, Any], measure: str, form: str) -> list[str]:
    """A's mean, B's mean, and their difference with its interval."""
    difference = part["difference"][measure]
    text = f"{difference['mean']:+{form}}"
    if difference["low"] is not None:
        text += f" ({difference['low']:+{form}}, {difference['high']:+{form}})"
    return [f"{part['a'][measure]:{form}}", f"{part['b'][measure]:{form}}", text]


def _convergence_table(curves: dict[str, list[float]]) -> str:
    """Every eighth point of the two curves."""
    rows = [["mean gap after"] + [f"{seconds:.2g} s" for seconds in curves["seconds"][::8]]]
    for side in ("a", "b"):
        rows.append([side.upper()] + [f"{gap:.3%}" for gap in curves[side][::8]])
    return table(rows)
