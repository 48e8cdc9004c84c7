"""HEURFORGE_DATA=FOLDER python -m benchmarks.peers [ROW...] [--core N] [--every K], on Linux."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.peers.cases import Collection
from benchmarks.peers.rows import ROWS, Line
from heurforge.errors import HeurforgeError

VERDICTS = {True: "yes", False: "no", None: "-"}
LONG = "cvrp-30s"


def table(lines: list[Line]) -> str:
    header = ("Work", "Instances", "Ours (mean)", "Peer (mean)", "Ours / peer", "Target", "Met")
    rows = [header, ("---",) * len(header)]
    for line in lines:
        rows.append((line.work, str(line.instances), line.ours, line.peer, line.ratio, line.target, VERDICTS[line.met]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description="Runs heurforge beside its peers.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all but {LONG})")
    parser.add_argument("--core", type=int, choices=cores, default=cores[-1], help="the core to run on")
    parser.add_argument("--every", type=int, default=1, metavar="K", help="use every K-th instance of each set")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    if arguments.every < 1:
        parser.error("--every must be at least 1")
    if not (folder := os.environ.get("HEURFORGE_DATA")):
        parser.error("set HEURFORGE_DATA to the folder that holds tsplib, tsplib-large, cvrplib, mkp and bpp")
    os.sched_setaffinity(0, {arguments.core})
    data = Collection(Path(folder), arguments.every)
    rows = arguments.rows or [row for row in ROWS if row != LONG]
    try:
        lines = [line for row in rows for line in ROWS[row](data)]
    except HeurforgeError as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Install the peers with: pip install -e '.[bench]'")
    print(f"\n{table(lines)}")


if __name__ == "__main__":
    main()
