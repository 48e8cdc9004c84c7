"""What a prompt says of earlier candidates: their ideas, the numbers that they set, and how they did."""

from collections.abc import Iterator
from typing import Any

from heurforge.solvers.schedule import Schedule
from heurforge.store.browsing import Browsing
from heurforge.store.candidates import PENDING, REJECTED, Candidate
from heurforge.store.store import Store

MOST_ANCESTORS, MOST_CHANGES = 40, 12


async def history(store: Store, agent: str, parent: str | None, count: int) -> list[dict[str, Any]]:
    """The agent's latest candidates, the oldest first, with those whose replies are in but not yet judged."""
    line = await Browsing(store.database).ancestry(parent, MOST_ANCESTORS) if parent else []
    ancestors = {step["solver"] for step in line} - {parent}
    brought = {step["candidate"] for step in line}
    judged = await store.candidates.recent(agent, count)
    running = [c for c in await store.candidates.pending() if c.agent == agent and c.solver]
    items = []
    for candidate in sorted(judged + running, key=lambda candidate: candidate.id)[-count:]:
        if candidate.id in brought:
            relation = "Part of this parent"
        elif candidate.parent == parent:
            relation = "On this parent"
        else:
            relation = "On an ancestor of this parent" if candidate.parent in ancestors else "On another solver"
        items.append(
            {"relation": relation, "same_parent": candidate.parent == parent, "idea": candidate.idea}
            | {"status": candidate.outcome.status, "reason": " ".join(candidate.outcome.reason.split())[:300]}
            | {"verdict": _verdict(candidate), "changes": await _changes(store, candidate)}
        )
    return items


def _verdict(candidate: Candidate) -> str:
    outcome, reason = candidate.outcome, " ".join(candidate.outcome.reason.split())[:300]
    if outcome.status == PENDING:
        return "still being run"
    return reason if outcome.status == REJECTED and "verdict" in outcome.summary else f"{outcome.status}: {reason}"


async def _changes(store: Store, candidate: Candidate) -> str:
    """The numbers that a new schedule for the same mechanism has set."""
    if not candidate.parent or not candidate.solver:
        return ""
    before, after = (await store.solver(candidate.parent)).solver, (await store.solver(candidate.solver)).solver
    if before.mechanism_id != after.mechanism_id:
        return ""
    old, new = dict(_numbers(before.schedule)), dict(_numbers(after.schedule))
    changed = [f"{name} {new.get(name, 'removed')}" for name in new | old if old.get(name) != new.get(name)]
    return ", ".join(changed[:MOST_CHANGES])


def _numbers(schedule: Schedule) -> Iterator[tuple[str, Any]]:
    for section in ("setup", "stop"):
        for name, value in schedule.get(section, {}).items():
            yield f"{section}.{name}", value
    for phase in [*schedule.get("start", []), *schedule.get("loop", [])]:
        timing = {name: value for name, value in phase.items() if name not in ("op", "knobs")}
        for name, value in (phase.get("knobs", {}) | timing).items():
            yield f"{phase['op']}.{name}", value
