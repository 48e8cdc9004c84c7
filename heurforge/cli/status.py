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
        lines.append(f"{state['tokens']:,} tokens{' (estimated)' * state['tokens_estimated']}; {cost}.")
    if len(state["models"]) > 1:
        lines += ["", _models_table(state["models"]), ""]
    if state["inbox"]:
        lines.append(f"{state['inbox']} prompts wait: see `heurforge inbox next`.")
    if state["best"]:
        best = state["best"] + " (the seed)" * (state["best"] == state["seed"])
        specialists = ", ".join(f"group {group}: {name}" for group, name in state["specialists"].items())
        lines.append(f"Best solver: {best}. Specialists: {specialists or 'none'}.")
    if test := state["test"]:
        rows = [["", "mean gap", "worst tenth", "seconds", "tLDR", "failed"]]
        for name, side in (("seed", test["a"]), ("result", test["b"])):
            gaps = [f"{side['gap']:.3%}", f"{side['worst_tenth']:.3%}"]
            rows.append([name, *gaps, f"{side['seconds']:.3f}", f"{side['tldr']:.2f}", str(side["failed"])])
        references = " and ".join(test["references"])
        lines += [
            "",
            f"On {test['runs']} test instances ({references} references), the result {VERDICTS[test['verdict']]}:",
        ]
        lines += [table(rows), *test.get("notes", [])]
        extra = strategy_named(state["strategy"]).closing_figures
        if extra and extra.key in test:
            lines += ["", table(extra.table(test[extra.key]))]
    return "\n".join(lines)


def _models_table(models: list[dict[str, Any]]) -> str:
    rows = [["model", "tokens", "cost", "candidates", "accepted", "gain"]]
    for row in models:
        tokens = f"{row['tokens_in'] + row['tokens_out']:,}"
        cost = "unknown" if row["cost"] is None else f"{row['cost']:.4g}"
        rows.append([row["model"], tokens, cost, str(row["candidates"]), str(row["accepted"]), f"{row['gain']:.3%}"])
    return table(rows)
