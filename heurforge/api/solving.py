"""Solves instances, and names the solver that fits one."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

from heurforge.api.blocking import blocking
from heurforge.errors import HeurforgeError, InputError
from heurforge.library.retriever import Retriever, describe
from heurforge.library.solving import open_service
from heurforge.problems.arrays import Given, instances_of, only_instance
from heurforge.problems.base import Data, Instance, ReadOptions
from heurforge.problems.registry import detect
from heurforge.solvers.solution import Solution, needs_probes

_log = logging.getLogger("heurforge")


class Choice(TypedDict, total=False):
    """As the flags of `heurforge retrieve`."""

    problem: str | Path | None
    run: str | Path | None
    sample: Given | None
    exact_distances: bool
    capacity: float | None
    encoding: str | None
    sandbox: str


class Options(Choice, total=False):
    """As the flags of `heurforge solve`."""

    solver: str | None
    time_limit: float | None
    seed: int
    workers: int | None


async def solve_async(instance: Given, **options: Unpack[Options]) -> Solution:
    """Solves one instance: a file, or a dict of arrays. Raises `HeurforgeError` if the solver fails."""
    retriever, reading, sample = await _open([instance], options, Options)
    return (await _solved(retriever, [only_instance(retriever.problem, instance, reading)], sample, options))[0]


async def solve_all_async(instances: Iterable[Given], **options: Unpack[Options]) -> list[Solution]:
    """Solves many instances on all cores, and compiles each solver once. The results are in input order."""
    if isinstance(instances, str | Path | Mapping):
        raise InputError("solve_all takes a list of instances. Put this one in a list.")
    if not (instances := list(instances)):
        return []
    retriever, reading, sample = await _open(instances, options, Options)
    read = [instance for given in instances for instance in instances_of(retriever.problem, given, reading)]
    return await _solved(retriever, read, sample, options)


async def retrieve_async(
    instance: Given | None = None, *, profile: Mapping[str, float] | None = None, **options: Unpack[Choice]
) -> dict[str, Any]:
    """The group and the solver for an instance or a profile, as `heurforge retrieve --json` gives them."""
    if (instance is None) == (profile is None):
        raise InputError("retrieve takes an instance or a profile, and not both.")
    retriever, reading, sample = await _open([instance], options, Choice)
    if instance is None:
        return describe(retriever.by_profile(profile))
    read = only_instance(retriever.problem, instance, reading)
    if not needs_probes(retriever.library):
        return describe(retriever.library.route_instance(retriever.problem, read.data, sample))
    sandbox = options.get("sandbox", "auto")
    async with open_service(retriever, notify=_log.info, instances=[read], sandbox=sandbox) as service:
        return describe((await service.route(read, sample))[0])


async def _open(
    given: list[Any], options: Mapping[str, Any], allowed: type[Choice]
) -> tuple[Retriever, ReadOptions, Data | None]:
    if unknown := sorted(options.keys() - allowed.__annotations__.keys()):
        raise TypeError(f"There is no option {unknown[0]!r}. The options: {', '.join(allowed.__annotations__)}.")
    run, problem, sample = options.get("run"), options.get("problem"), options.get("sample")
    if run is None and problem is None:
        if not isinstance(given[0], str | Path):
            raise InputError('Name the problem, as in problem="tsp", or a run, as in run="runs/mine".')
        problem = detect(Path(given[0]), options.get("encoding"))
    folder = None if run is None else Path(run)
    retriever = await Retriever.open(folder, str(problem) if problem else None, options.get("solver"))
    reading = ReadOptions(options.get("exact_distances", False), options.get("capacity"), options.get("encoding"))
    if sample is not None and not retriever.problem.online:
        raise InputError(f"A sample is for online problems, which {retriever.problem.name} is not.")
    return retriever, reading, None if sample is None else instances_of(retriever.problem, sample, reading)[0].data


async def _solved(retriever: Retriever, read: list[Instance], sample: Data | None, options: Options) -> list[Solution]:
    workers, sandbox = options.get("workers") or (1 if len(read) == 1 else None), options.get("sandbox", "auto")
    async with open_service(retriever, notify=_log.info, instances=read, sandbox=sandbox, workers=workers) as service:
        each = service.solve_all(read, seed=options.get("seed", 0), time_limit=options.get("time_limit"), sample=sample)
        outcomes = [solved async for solved in each]
    for solved in outcomes:
        if solved.result.solution is None:
            raise HeurforgeError(solved.failure())
        if solved.result.error:
            _log.warning("%s: %s.", solved.instance.name, solved.result.error)
    return [solved.shown(retriever.problem) for solved in outcomes]


solve, solve_all, retrieve = blocking(solve_async), blocking(solve_all_async), blocking(retrieve_async)
