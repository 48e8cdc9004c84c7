"""What became of a candidate, and why, from the records alone."""

import asyncio
import difflib

from heurforge.errors import InputError
from heurforge.prompts.render import schedule_text
from heurforge.store.candidates import Candidate
from heurforge.store.store import Store


async def candidate_numbered(store: Store, id_: int) -> Candidate:
    candidate = await store.candidates.get(id_) if 0 < id_ < 2**62 else None
    if candidate is None:
        raise InputError(f"This run has no candidate {id_}.")
    return candidate


async def why(store: Store, id_: int) -> str:
    candidate = await candidate_numbered(store, id_)
    outcome = candidate.outcome
    lines = [f"Candidate {id_}, from the {candidate.agent}: {outcome.status}."]
    facts = {"Reason": outcome.reason, "Idea": candidate.idea, "Solver": candidate.solver, "Parent": candidate.parent}
    lines += [f"{name}: {text}" for name, text in facts.items() if text]
    against = outcome.summary.get("against", candidate.parent)
    holder = "The parent" if against == candidate.parent else f"The best solver then, {against},"
    for side, name in (("parent", f"{holder} scored"), ("child", "It scored")):
        if means := outcome.summary.get(side):
            lines.append(f"{name}: gap {means['gap']:.3%}, {means['seconds']:.3g} s, tLDR {means['tldr']:.2f}")
    shaped = [item for item in await store.steering.guidance() if item["id"] in candidate.guidance]
    return "\n".join(lines + [f"Shaped by guidance {item['id']}: {item['text']}" for item in shaped])


async def diff_of(store: Store, candidate: Candidate) -> str:
    """Both halves against the parent's, as a unified diff."""
    if candidate.solver is None:
        return ""
    before, after = await halves(store, candidate.parent), await halves(store, candidate.solver)
    diffs = (
        line
        for name in after
        for line in difflib.unified_diff(before[name].splitlines(), after[name].splitlines(), name, name, lineterm="")
    )
    return await asyncio.to_thread("\n".join, diffs)


async def halves(store: Store, name: str | None) -> dict[str, str]:
    if name is None:
        return {"mechanism.py": "", "schedule.json": ""}
    solver = (await store.solver(name)).solver
    return {"mechanism.py": solver.mechanism, "schedule.json": schedule_text(solver.schedule)}
