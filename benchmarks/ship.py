"""python -m benchmarks.ship PROBLEM [--minutes M] [--run DIR]: rebuilds a shipped library on generated instances."""

import argparse
import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from heurforge.library.retriever import Retriever
from heurforge.solvers.library import SHIPPED
from heurforge.solvers.seeds import ROOT, STRONG

EVOLVE = ["--backbone", STRONG, "--preset", "wide", "--workers", "1", "--sandbox", "process"]


def ship(problem: str, run: Path, minutes: float) -> Path:
    budget = ["--max-hours", str(minutes / 60)]
    command = [sys.executable, "-m", "heurforge", "evolve", problem, "--run", str(run), *EVOLVE, *budget]
    subprocess.run(command, check=True)
    target = SHIPPED / f"{problem}.json"
    target.write_text(asyncio.run(Retriever.open(run, problem)).library.to_json(), "utf-8")
    return target


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ship", description="Rebuilds a shipped library, offline.")
    parser.add_argument("problem", choices=sorted(path.parent.name for path in ROOT.glob(f"*/{STRONG}")))
    parser.add_argument("--minutes", type=float, default=5, help="the budget of `evolve`, without its closing test")
    parser.add_argument("--run", type=Path, metavar="DIR", help="keep the run in this new folder")
    arguments = parser.parse_args()
    if arguments.run and arguments.run.exists():
        parser.error(f"{arguments.run} exists, and might hold other instances or an older backbone; name a new folder")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            print(f"Wrote {ship(arguments.problem, arguments.run or Path(scratch), arguments.minutes)}")
        except subprocess.CalledProcessError:
            sys.exit("The run failed, so the shipped library is as it was.")


if __name__ == "__main__":
    main()
