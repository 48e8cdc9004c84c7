"""heurforge solve"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from heurforge.cli import common
from heurforge.cli.common import emit, run_async, say, warn
from heurforge.errors import InputError

if TYPE_CHECKING:
    from heurforge.problems.base import Instance, Problem

Out = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Also write .tour, .sol, .csv, .json or .svg; {name} is the instance's name."),
]


def solve(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Instance files.")],
    problem: common.ProblemName = None,
    run: common.OptionalRun = None,
    solver: common.SolverName = None,
    time_limit: common.TimeLimit = None,
    seed: common.Seed = 0,
    out: Out = None,
    sample: common.Sample = None,
    exact_distances: common.Exact = False,
    capacity: common.Capacity = None,
    encoding: common.Encoding = None,
    sandbox: common.Sandbox = "auto",
    workers: common.Workers = None,
    json: common.Json = False,
) -> None:
    """Solve instances, each with the solver that the library has for it."""
    from heurforge.cli.inputs import far_warning, read_all, read_sample, retriever_for
    from heurforge.library.solving import open_service
    from heurforge.problems.base import ReadOptions
    from heurforge.problems.output import write_solution

    async def main() -> int:
        retriever = await retriever_for(files, run, problem, solver, encoding)
        kind, options, failures = retriever.problem, ReadOptions(exact_distances, capacity, encoding), 0
        instances, past = read_all(kind, files, options), read_sample(kind, sample, options)
        targets = _targets(kind, instances, out or [], files)
        cores = workers or (1 if len(instances) == 1 else None)
        async with open_service(retriever, notify=warn, instances=instances, sandbox=sandbox, workers=cores) as service:
            async for solved in service.solve_all(instances, seed=seed, time_limit=time_limit, sample=past):
                instance, result = solved.instance, solved.result
                if solved.route.far:
                    warn(far_warning(instance.name, solved.route))
                if result.solution is None:
                    warn(f"error: {solved.failure()}")
                    failures += 1
                    continue
                if result.error:
                    warn(f"note: {instance.name}: {result.error}.")
                record = solved.shown(kind).record()
                if json:
                    emit(record)
                else:
                    say(_text(record, specialist=solved.route.specialist))
                for path in targets[instance]:
                    write_solution(kind, instance, result.solution, result.objective, path)
        return failures

    if run_async(main()):
        raise typer.Exit(1)


def _targets(
    problem: "Problem", instances: list["Instance"], patterns: list[Path], inputs: list[Path]
) -> dict["Instance", list[Path]]:
    """The files to write, checked before any solving: none may replace an input or another output."""
    from heurforge.problems.output import check_output

    targets, taken = {}, {path.resolve() for path in inputs}
    for instance in instances:
        name = "".join(c if c.isalnum() or c in "-_." else "_" for c in instance.name).strip(".")
        targets[instance] = [Path(str(pattern).replace("{name}", name)) for pattern in patterns]
        for path in targets[instance]:
            if path.resolve() in taken:
                raise InputError(
                    f"--out {path} would replace an input or another solution. Put {{name}} in a new name."
                )
            taken.add(path.resolve())
            check_output(problem, path, instance)
    return targets


def _text(record: dict[str, Any], *, specialist: bool) -> str:
    solution = record.get("labels", record["solution"])
    rows = solution if isinstance(solution, list) and solution and isinstance(solution[0], list) else [solution]
    separator = ", " if "labels" in record else " "
    shown = "\n".join(separator.join(map(str, row)) if isinstance(row, list) else str(row) for row in rows)
    who = f"{'specialist' if specialist else 'solver'} {record['solver']}, group {record['group']}"
    if record["only_initial"]:
        who += "; nothing better than the initial solution"
    return f"{record['name']}: objective {record['objective']:.12g} in {record['seconds']:.3f} s ({who})\n{shown}"
