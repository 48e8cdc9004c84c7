"""python -m benchmarks.dyca [tsp] [cvrp] [bpp] [recovery] [--smoke]. All proposals are offline: no model is used."""

import argparse
import asyncio

from benchmarks.dyca import baselines, recovery

PARTS = ("tsp", "cvrp", "bpp", "recovery")


async def run(parts: list[str], seeds: list[int], evaluations: int, smoke: bool) -> None:
    print(f"Offline proposals, seeds {seeds}, {evaluations} evaluations a run.\n")
    if tasks := [part for part in parts if part != "recovery"]:
        print(
            "| Task | Choice | Pools | Mean gap, % | Worst tenth | Best tenth | p against dyca |\n" + "|---" * 7 + "|"
        )
    train, test = (10, 10) if smoke else (40, 60)
    for name in tasks:
        lines = await baselines.table(name, seeds, evaluations, train, test)
        print(*lines, sep="\n", flush=True)
    if "recovery" in parts:
        print("\n| Items | Adjusted Rand index, by seed |\n|---|---|")
        print(*await recovery.table(seeds, 4 if smoke else 25), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.dyca", description="Compares DyCA with its baselines.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="the first also draws the instances")
    parser.add_argument("--evaluations", type=int, default=60)
    parser.add_argument("--smoke", action="store_true", help="one seed, 12 evaluations and few instances")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    seeds, evaluations = (arguments.seeds[:1], 12) if arguments.smoke else (arguments.seeds, arguments.evaluations)
    asyncio.run(run(arguments.parts or list(PARTS), seeds, evaluations, arguments.smoke))


if __name__ == "__main__":
    main()
