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
    emit(report) if json else say(_text(report))
    if plot:
        plot.write_text(curves.plot(report), "utf-8")


def _text(report: dict[str, Any]) -> str:
    rows = [["group", "runs", "gap A", "gap B", "B - A (95% interval)", "s A", "s B", "B - A (95% interval)", "B is"]]
    for name, part in [*report["groups"].items(), ("all", report)]:
        row = [name, str(part["runs"])]
        for measure, form in (("gap", ".3%"), ("seconds", ".3f")):
            mean, low, high = (part["difference"][measure][key] for key in ("mean", "low", "high"))
            interval = "" if low is None else f" ({low:+{form}}, {high:+{form}})"
            row += [f"{part['a'][measure]:{form}}", f"{part['b'][measure]:{form}}", f"{mean:+{form}}{interval}"]
        rows.append([*row, part["verdict"]])
    curves = report["convergence"]
    course = [["mean gap after", *(f"{seconds:.2g} s" for seconds in curves["seconds"][::8])]]
    course += [[side.upper(), *(f"{gap:.3%}" for gap in curves[side][::8])] for side in "ab"]
    lines = [f"A is {report['solvers']['a']}, B is {report['solvers']['b']}.", "", table(rows), "", table(course), ""]
    lines += [f"{side.upper()} failed {report[side]['failed']} runs." for side in "ab" if report[side]["failed"]]
    return "\n".join([*lines, f"{VERDICTS[report['verdict']]} ({' and '.join(report['references'])} references)."])
