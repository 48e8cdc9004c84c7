"""heurforge status"""

from typing import Any

from heurforge.agents.registry import strategy_named
from heurforge.cli.common import Json, Run, emit, run_async, say, table

VERDICTS = {
    "better": "beats the seed",
    "worse": "is worse than the seed",
    "inconclusive": "is not clearly better than the seed",
}


def status(run: Run, json: Json = False) -> None:
    """Show a run's state, counts, spend and best solver."""
    from heurforge.daemon.status import status as read
    from heurforge.store.store import open_store

    async def main() -> dict[str, Any]:
        async with open_store(run) as store:
            return await read(store)

    state = run_async(main())
    emit(state) if json else say(summary(state))


def summary(state: dict[str, Any]) -> str:
    counts = ", ".join(f"{state[name]} {name}" for name in ("accepted", "rejected", "duplicate", "failed"))
    source = "offline (no model)" if state["model"] == "offline" else f"model {state['model']}"
    lines = [
        f"{state['problem']}, {state['strategy']}, {source}: {state['state']}. {state['reason']}".strip(),
        f"{state['evaluations']} evaluations in {state['seconds']:.0f} s: {counts}.",
    ]
    if state["tokens"]:
        cost = "no price is known" if state["cost"] is None else f"cost {state['cost']:.4g}"
        lines.append(f"{state['tokens']:,} tokens{' (estimated)' if state['tokens_estimated'] else ''}; {cost}.")
    if len(state["models"]) > 1:
        lines += ["", _models_table(state["models"]), ""]
    if state["busy"]:
        lines.append(f"The machine is too busy: {state['disturbed']} solver runs lost their core, and are made again.")
    if state["inbox"]:
        lines.append(f"{state['inbox']} prompts wait: see `heurforge inbox next`.")
    if state["best"]:
        best = f"{state['best']} (the seed)" if state["best"] == state["seed"] else state["best"]
        specialists = ", ".join(f"group {group}: {name}" for group, name in state["specialists"].items())
        lines.append(f"Best solver: {best}. Specialists: {specialists or 'none'}.")
    if test := state["test"]:
        rows = [["", "mean gap", "worst tenth", "seconds", "tLDR", "failed"]]
        for name, side in (("seed", test["a"]), ("result", test["b"])):
            gaps = [f"{side['gap']:.3%}", f"{side['worst_tenth']:.3%}"]
            rows.append([name, *gaps, f"{side['seconds']:.3f}", f"{side['tldr']:.2f}", str(side["failed"])])
        references, count = " and ".join(test["references"]), test.get("instances", test["runs"])
        lines += [
            "",
            f"On {count} test instances ({references} references), the result {VERDICTS[test['verdict']]}:",
        ]
        lines += [table(rows), *_gain(state), *test.get("notes", [])]
        extra = strategy_named(state["strategy"]).closing_figures
        if extra and extra.key in test:
            lines += ["", table(extra.table(test[extra.key]))]
    return "\n".join(lines)


def _gain(state: dict[str, Any]) -> list[str]:
    """What the result has gained over the seed, how sure that is, and what it cost."""
    test = state["test"]
    gap, seconds, before = test["difference"]["gap"], test["difference"]["seconds"], test["a"]["gap"]
    if state["best"] == state["seed"] and not state["specialists"]:
        return ["The result is still the seed: no candidate was confirmed as better."]
    line = f"The gap changed by {100 * gap['mean']:+.3f} points"
    if before > 0:
        line += f", or {gap['mean'] / before:+.0%} of the seed's"
    if gap["low"] is not None:
        line += f" (95% interval: {100 * gap['low']:+.3f} to {100 * gap['high']:+.3f} points)"
    line += f", and the time by {seconds['mean']:+.3f} s"
    if seconds["low"] is not None:
        line += f" ({seconds['low']:+.3f} to {seconds['high']:+.3f})"
    spent = [f"{state['evaluations']} evaluations", f"{state['seconds'] / 60:.1f} minutes"]
    if state["tokens"]:
        spent.append(f"{state['tokens']:,} tokens" + ("" if state["cost"] is None else f" at {state['cost']:.4g}"))
    lines = [f"{line}.", f"That took {', '.join(spent[:-1])} and {spent[-1]}."]
    if test["verdict"] == "inconclusive" and (test.get("instances_needed") or 0) > test.get("instances", 0):
        lines.append(f"It would take about {test['instances_needed']} test instances to show a change of this size.")
    return lines


def _models_table(models: list[dict[str, Any]]) -> str:
    rows = [["model", "tokens", "cost", "candidates", "accepted", "gain"]]
    for row in models:
        tokens = f"{row['tokens_in'] + row['tokens_out']:,}"
        cost = "unknown" if row["cost"] is None else f"{row['cost']:.4g}"
        rows.append([row["model"], tokens, cost, str(row["candidates"]), str(row["accepted"]), f"{row['gain']:.3%}"])
    return table(rows)
