"""heurforge bench"""

from pathlib import Path
from typing import Annotated, Any

import typer

from heurforge.cli import common
from heurforge.cli.common import emit, run_async, say, warn


def bench(
    folder: Annotated[Path, typer.Argument(help="A folder of instance files, or one file.")],
    best_known: Annotated[
        Path | None, typer.Option(metavar="CSV", help="By default the nearest best-known.csv.")
    ] = None,
    problem: common.ProblemName = None,
    run: common.OptionalRun = None,
    solver: common.SolverName = None,
    backbone: Annotated[str | None, typer.Option(help="Run this backbone rather than a library.")] = None,
    time_limit: common.TimeLimit = None,
    seed: common.Seed = 0,
    max_size: Annotated[int | None, typer.Option(help="Leave out larger instances.")] = None,
    shuffle: Annotated[
        int | None, typer.Option(metavar="SEED", min=0, help="Shuffle an online problem's items.")
    ] = None,
    portfolio: Annotated[
        bool, typer.Option("--portfolio", help="Run a DyCA run's whole portfolio; the best counts.")
    ] = False,
    exact_distances: common.Exact = False,
    capacity: common.Capacity = None,
    encoding: common.Encoding = None,
    sandbox: common.Sandbox = "auto",
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    json: common.Json = False,
) -> None:
    """Measure gap and time on instances with best-known values."""
    from heurforge.cli.inputs import retriever_for
    from heurforge.experiments import bench as suite
    from heurforge.library.portfolio import best_of_portfolio, with_portfolio
    from heurforge.library.solving import Service, open_service
    from heurforge.problems.base import ReadOptions
    from heurforge.problems.folders import instance_files

    async def main() -> list[dict[str, Any]]:
        files, known = instance_files(folder), suite.known_values(folder, best_known, encoding)
        retriever = await retriever_for(files, run, problem, backbone or solver, encoding)
        if portfolio:
            retriever = await with_portfolio(retriever, run)
            if retriever.problem.online:
                warn("The best of a portfolio is chosen in hindsight here: no online policy could do as well.")
        options = ReadOptions(exact_distances, capacity, encoding)
        instances = suite.load(retriever.problem, files, options, known, max_size=max_size, shuffle=shuffle, skip=warn)
        progress = warn if json else say
        rows, width = [], max(len(instance.name) for instance in instances)
        async with open_service(
            retriever, notify=warn, instances=instances, sandbox=sandbox, workers=workers, scheduler=scheduler
        ) as service:
            solve_all = best_of_portfolio if portfolio else Service.solve_all
            async for solved in solve_all(service, instances, seed=seed, time_limit=time_limit):
                row = suite.row(retriever.problem, solved, known[solved.instance.name])
                rows.append(row)
                figures = f"{row['gap']:9.3%} {row['seconds']:8.3f} s"
                if row["status"] != "ok":
                    figures += f"  {row['status']}"
                progress(f"[{len(rows):>4}/{len(instances)}] {row['name']:<{width}} {row['size']:>7} {figures}")
        return rows

    rows = run_async(main())
    total = suite.summary(rows)
    if json:
        emit({"instances": rows, "summary": total})
    else:
        say(
            f"\n{total['instances']} instances, {total['failed']} failed. Mean gap {total['gap']:.3%}, "
            f"worst tenth {total['worst_tenth']:.3%}, mean time {total['seconds']:.3f} s."
        )
