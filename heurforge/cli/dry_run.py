"""What `heurforge evolve --dry-run` prints."""

from typing import Any


def describe(plan: dict[str, Any]) -> str:
    counts, (smallest, largest), proposals = plan["instances"], plan["sizes"], plan["proposals"]
    seconds = plan["solver_seconds_per_proposal"]
    lines = [
        f"The plan for {plan['problem']}, with {plan['strategy']}. Nothing has been run, spent or written.",
        f"Instances of sizes {smallest} to {largest}: {counts.get('train', 0)} to train on, "
        f"{counts.get('validation', 0)} to validate on, {counts.get('test', 0)} held back for the test.",
        f"Solver time: a run takes at most {plan['horizon']:.3g} s on average. A proposal takes about "
        f"{plan['runs_per_proposal']} runs, so up to {seconds:,.0f} s of one core, and its compilation.",
    ]
    if proposals is not None:
        lines.append(
            f"The budget has room for {proposals} proposals: up to {proposals * seconds / 60:,.0f} core minutes."
        )
    for model in plan["models"]:
        line = f"{model['model']}: about {model['tokens_in']:,} tokens in and {model['tokens_out']:,} out per proposal"
        if model["cost"] is None:
            lines.append(f"{line}. Its cost is unknown without --price.")
        else:
            total = "" if proposals is None else f", or {proposals * model['cost']:.3g} for all"
            lines.append(f"{line}, which cost {model['cost']:.3g}{total}.")
    if plan["models"]:
        lines.append("Prompts grow to a few times this as code and results come in. Repairs and reasoning come on top.")
    else:
        lines.append("No model is used, so no tokens are spent.")
    return "\n".join(lines + plan["warnings"])
