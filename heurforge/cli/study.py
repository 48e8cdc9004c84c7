"""heurforge study"""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from heurforge.cli.common import Json, emit, run_async, say, table, warn
from heurforge.errors import HeurforgeError, InputError

RESERVED = ("--run", "--seed", "--detach", "--forever", "--json")
FORMS = {"gap": ".3%", "worst_tenth": ".3%", "seconds": ".3f", "evaluation_seconds": ".0f", "tokens": ",.0f"}


def study(
    problem: Annotated[str, typer.Argument(help="As for evolve.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the study's runs.")],
    flags: Annotated[
        list[str] | None, typer.Argument(metavar="[-- FLAG...]", help="evolve's flags, for all runs.")
    ] = None,
    variant: Annotated[
        list[str] | None,
        typer.Option(metavar="FLAGS", help="One row's flags, in quotes; by default DASH's ablations."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Run each variant with seeds 0 to this less 1.")] = 3,
    json: Json = False,
) -> None:
    """Evolve under several settings and seeds, and print the table. The same command resumes."""
    from heurforge.experiments.studies import ABLATIONS, summarise

    variants = {text: [*(flags or []), *_split(text)] for text in variant or ABLATIONS}
    reserved = [word for words in variants.values() for word in words if word.partition("=")[0] in RESERVED]
    if reserved:
        raise InputError(f"A study sets up its runs itself, so it cannot take {reserved[0]}.")
    names = {text: re.sub(r"[^\w.]+", "-", text).strip("-.")[:100] or "default" for text in variants}
    if len(set(names.values())) < len(names):
        raise InputError("Two variants would share a folder: they must differ in a letter or a digit.")
    runs = {text: [out / names[text] / f"seed-{seed}" for seed in range(seeds)] for text in variants}
    for seed in range(seeds):  # seed by seed, so that a drift in the machine's speed hits all variants alike
        for text, words in variants.items():
            warn(f"{names[text]}, seed {seed}")
            _evolve([problem, "--run", str(runs[text][seed]), "--seed", str(seed), *words])
    rows = run_async(summarise(runs))
    if json:
        emit(rows)
    else:
        say(study_text(rows))


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"--variant {text}: {error}.") from None


def _evolve(arguments: list[str]) -> None:
    command = ["evolve", *arguments]
    with subprocess.Popen([sys.executable, "-P", "-m", "heurforge", *command], stdout=subprocess.DEVNULL) as process:
        try:
            process.wait()
        finally:
            process.terminate()
    if process.returncode:
        raise HeurforgeError(f"The study stopped at: heurforge {shlex.join(command)}")


def study_text(rows: list[dict[str, Any]]) -> str:
    def cell(estimate: dict[str, Any], form: str) -> str:
        return f"{estimate['mean']:{form}}" + ("" if estimate["margin"] is None else f" ± {estimate['margin']:{form}}")

    lines = [["variant", "model", "test gap", "worst tenth", "seconds", "seconds of evaluation", "tokens"]]
    for row in rows:
        figures = [cell(row[name], form) for name, form in FORMS.items()]
        lines.append([row["variant"] or "default", row["model"], *figures])
    if rows[0]["runs"] == 1:
        return f"{table(lines)}\n\nOne seed gives no intervals, so a difference may be chance. Raise --seeds."
    return f"{table(lines)}\n\nMeans over {rows[0]['runs']} seeds, with 95% intervals."
