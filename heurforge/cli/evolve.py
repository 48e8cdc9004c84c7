"""heurforge evolve"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from heurforge.agents.registry import STRATEGIES
from heurforge.cli.common import PROBLEMS, Capacity, Encoding, Json, Run, Scheduler, Workers, emit, run_async, say, warn
from heurforge.cli.detach import Background
from heurforge.cli.model_flags import (
    BaseUrl,
    ExtraFields,
    ModelCommand,
    ModelKeys,
    Models,
    ModelTimeout,
    ModelUrls,
    ReasoningEffort,
    as_settings,
)
from heurforge.cli.status import status, summary
from heurforge.daemon.lock import LOG

Text = str | None
Count = int | None
Number = float | None


def evolve(
    problem: Annotated[str, typer.Argument(help=f"{PROBLEMS}.")],
    run: Run,
    strategy: Annotated[
        Text, Option(help=f"The search method: {', '.join(STRATEGIES)}. The first is the default.")
    ] = None,
    backbone: Annotated[
        Text, Option(help="The seed solver, such as gls, ils, lk, aco, greedy, strong or shipped.")
    ] = None,
    preset: Annotated[Text, Option(help="quick (default), paper, or wide: that of the shipped libraries.")] = None,
    instances: Annotated[
        Path | None, Option(metavar="DIR", help="Evolve on these files, or add them to the run.")
    ] = None,
    best_known: Annotated[
        Path | None, Option(metavar="CSV", help="Known values for --instances: name and value.")
    ] = None,
    exact_distances: Annotated[bool | None, Option("--exact-distances", help="Do not round distances.")] = None,
    capacity: Capacity = None,
    encoding: Encoding = None,
    seed: Annotated[Count, Option(help="Seeds instances, batches and offline proposals.")] = None,
    model: Models = None,
    model_command: ModelCommand = None,
    agent_model: Annotated[list[str] | None, Option(metavar="AGENT=MODEL", help="Another model for one agent.")] = None,
    base_url: BaseUrl = None,
    model_url: ModelUrls = None,
    model_key: ModelKeys = None,
    reasoning_effort: ReasoningEffort = None,
    extra_fields: ExtraFields = None,
    model_timeout: ModelTimeout = None,
    temperature: Annotated[Number, Option(help="Sent only if given, or under the paper preset.")] = None,
    max_reply_tokens: Annotated[Count, Option(help="A cap on each reply.")] = None,
    price: Annotated[
        list[str] | None,
        Option(metavar="MODEL=IN,OUT", help="Money per million tokens; a third number prices cached input."),
    ] = None,
    repairs: Annotated[Count, Option(help="How often a failing candidate goes back to the model; 2.")] = None,
    evaluations: Annotated[Count, Option(help="A budget, like the next three, over the whole run.")] = None,
    max_tokens: Annotated[Count, Option(help="Tokens in and out.")] = None,
    max_cost: Annotated[Number, Option(help="Money; needs --price.")] = None,
    max_hours: Annotated[Number, Option(help="The daemon's running time.")] = None,
    forever: Annotated[bool | None, Option("--forever", help="Lift the budget in evaluations.")] = None,
    sandbox: Annotated[Text, Option(help="auto (default), docker, bubblewrap or process.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    lineages: Annotated[Count, Option(help="How many lineages are in flight.")] = None,
    time_limit: Annotated[Number, Option(metavar="S", help="The horizon T of every solver run.")] = None,
    groups: Annotated[Count, Option(help="The number of instance groups.")] = None,
    blocks: Annotated[Count, Option(help="Instances per group in a batch.")] = None,
    grouping: Annotated[Text, Option(help="profile or behaviour.")] = None,
    acceptance: Annotated[Text, Option(help="paired, or paper (the default under that preset).")] = None,
    goal: Annotated[
        Text, Option(help="quality: the gap at the time limit; speed: less time at that gap; or both (default).")
    ] = None,
    metric: Annotated[Text, Option(help="tldr (default), time, time-to-10 or auc.")] = None,
    without: Annotated[
        list[str] | None, Option(help="Leave out tldr, mdl, mcl, ssl-1, ssl-2, plr, early-drop, tuner.")
    ] = None,
    toolkit: Annotated[
        bool | None, Option("--toolkit/--no-toolkit", help="Offer the kernel toolkit in prompts.")
    ] = None,
    pools: Annotated[Text, Option(help="For dyca: dyca, or a baseline: mean, complementary, features.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the plan and its cost, and spend nothing.")] = False,
    detach: Annotated[bool, Option("--detach", help="Go to the background once the run is under way.")] = False,
    port: Annotated[
        Count, Option(help="For the dashboard and HTTP API, on 127.0.0.1; any free one by default.")
    ] = None,
    json: Json = False,
) -> None:
    """Evolve a library of solvers. The same command resumes."""
    given = _settings(dict(locals()))
    if dry_run:
        _print_plan(problem, run, given, json)
        return
    if detach:
        _in_background(problem, run, given, json)
        return
    from heurforge.api.evolving import start
    from heurforge.cli.progress import progress
    from heurforge.problems.loading import load_problem

    with progress() as listener:
        result = run_async(start(load_problem(problem), run, given, listener), term_code=0)
    emit(result) if json else say(f"\n{summary(result)}")


def _print_plan(problem: str, run: Path, given: dict[str, Any], json: bool) -> None:
    from heurforge.cli.dry_run import describe
    from heurforge.daemon.dry_run import plan
    from heurforge.problems.loading import load_problem

    planned = run_async(plan(load_problem(problem), run, given))
    emit(planned) if json else say(describe(planned))


def _in_background(problem: str, run: Path, given: dict[str, Any], json: bool) -> None:
    background = Background()
    if background.pid:
        up = background.wait()
        status(run, json)
        if up:
            warn(f"Running as process {background.pid}, logging to {run / LOG}. `heurforge stop --run {run}` ends it.")
        return
    from heurforge.api.evolving import start
    from heurforge.problems.loading import load_problem

    attached = True

    def listen(event: dict[str, Any]) -> None:
        if attached and event["kind"] != "error":
            warn(event["text"])

    def leave() -> None:
        nonlocal attached
        attached = False
        background.leave(run / LOG)

    run_async(start(load_problem(problem), run, given, listen, on_up=leave), term_code=0)


def _settings(flags: dict[str, Any]) -> dict[str, Any]:
    given = {
        name: str(value) if isinstance(value, Path) else value for name, value in flags.items() if value is not None
    }
    for name in ("problem", "run", "json", "detach", "dry_run"):
        del given[name]
    return as_settings(given)
