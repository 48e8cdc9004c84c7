"""heurforge retrieve"""

import json as jsonlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from heurforge.cli import common
from heurforge.cli.common import emit, run_async, say, warn
from heurforge.errors import InputError

if TYPE_CHECKING:
    from heurforge.library.retriever import Retriever
    from heurforge.solvers.library import Route

MAX_PROFILE = 1_000_000


def retrieve(
    profile: Annotated[
        str, typer.Option(metavar="FILE|JSON", help="An instance file, or a profile as JSON or a .json file.")
    ],
    problem: common.ProblemName = None,
    run: common.OptionalRun = None,
    sample: common.Sample = None,
    exact_distances: common.Exact = False,
    capacity: common.Capacity = None,
    encoding: common.Encoding = None,
    sandbox: common.Sandbox = "auto",
    json: common.Json = False,
) -> None:
    """Name the group and the solver that fit an instance or a profile."""
    from heurforge.cli.inputs import far_warning, read_all, read_sample, retriever_for
    from heurforge.library.retriever import describe
    from heurforge.problems.base import ReadOptions
    from heurforge.solvers.solution import needs_probes

    async def main() -> list[tuple[str, "Route"]]:
        given = _parsed(profile)
        retriever = await retriever_for([] if given is not None else [Path(profile)], run, problem, None, encoding)
        if given is not None and not _is_instance(retriever, profile, given):
            return [("The profile", retriever.by_profile(given))]
        options = ReadOptions(exact_distances, capacity, encoding)
        instances = read_all(retriever.problem, [Path(profile)], options)
        past = read_sample(retriever.problem, sample, options)
        if not needs_probes(retriever.library):
            return [(i.name, retriever.library.route_instance(retriever.problem, i.data, past)) for i in instances]
        from heurforge.library.solving import open_service

        async with open_service(retriever, notify=warn, instances=instances, sandbox=sandbox) as service:
            return [(instance.name, (await service.route(instance, past))[0]) for instance in instances]

    for name, route in run_async(main()):
        if route.far:
            warn(far_warning(name, route))
        if json:
            emit(describe(route))
            continue
        role = "its specialist" if route.specialist else "the generalist"
        text = f"{name}: group {route.group} at distance {route.distance:.2f}; "
        say(f"{text}{role} is {route.entry.solver.id} (origin: {route.entry.origin})")


def _is_instance(retriever: "Retriever", option: str, given: Any) -> bool:
    """Whether JSON from a file is an instance for the problem's reader: it is if it names no feature."""
    if not (retriever.problem.reads_json and isinstance(given, dict) and os.path.isfile(option)):  # noqa: PTH113
        return False
    return given.keys().isdisjoint({"profile", *retriever.library.router.features})


def _parsed(profile: str) -> Any:
    """The JSON that the option holds or names; None for an instance file."""
    raw: str | bytes = profile
    if not profile.lstrip().startswith(("{", "[")):
        if not profile.lower().endswith(".json"):
            return None
        with Path(profile).open("rb") as file:
            raw = file.read(MAX_PROFILE + 1)
        if len(raw) > MAX_PROFILE:
            return None
    try:
        return jsonlib.loads(raw)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--profile is not valid JSON: {error}.") from None
