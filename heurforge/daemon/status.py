"""A run's state, read from its store and its lock."""

from dataclasses import asdict
from typing import Any

from heurforge.agents.proposing.sharing import gain_of
from heurforge.daemon.lock import holder
from heurforge.daemon.state import Ending, Live
from heurforge.store.candidates import ACCEPTED, DUPLICATE, PENDING, REJECTED
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store


async def status(store: Store) -> dict[str, Any]:
    """`state` is running, paused, finished, stopped, failed, or interrupted if the daemon died without a word."""
    settings, ending, pid = await store.get("settings"), await store.load("ending", Ending), holder(store.folder)
    counts, spend, slots = await store.candidates.counts(), await spend_by_model(store), await store.solvers.slots()
    decided = {name: counts.pop(name, 0) for name in (ACCEPTED, REJECTED, DUPLICATE)}
    pending, best = counts.pop(PENDING, 0), slots.pop(POPULATION, None)
    costs = [row["cost"] for row in spend]
    live = await store.load("live", Live)
    state = "paused" if await store.get("paused") else "running"
    return {
        "state": ending.state if pid is None else state,
        "reason": ending.reason if pid is None else "",
        "pid": pid,
        "problem": (await store.get("problem"))["name"],
        "strategy": settings["strategy"],
        "model": ", ".join([settings["model"], *settings.get("other_models", [])]),
        "evaluations": sum(decided.values()) + sum(counts.values()),
        **decided,
        "failed": sum(counts.values()),
        "failures": counts,
        "pending": pending,
        "inbox": len(await store.inbox.waiting()),
        "tokens": sum(row["tokens_in"] + row["tokens_out"] for row in spend),
        "tokens_estimated": any(row["estimated"] for row in spend),
        "cost": None if None in costs else sum(costs),
        "models": spend,
        "seconds": live.seconds,
        "budgets": {name: settings[name] for name in ("evaluations", "max_tokens", "max_cost", "max_hours")},
        "seed": await store.get("seed"),
        "best": best[0].solver if best else None,
        "specialists": {str(group): members[0].solver for group, members in slots.items()},
        "agents": [activity.model_dump() for activity in live.agents] if pid is not None else [],
        "workers": live.workers if pid is not None else [],
        "busy": live.busy and pid is not None,
        "disturbed": live.disturbed,
        "test": await store.get("test"),
    }


async def spend_by_model(store: Store) -> list[dict[str, Any]]:
    """What each model has cost and gained. A request in flight counts once it has ended, or its daemon has died."""
    spend = await store.charges.by_model(open_too=holder(store.folder) is None)
    contributions = await store.prompts.contributions()
    rows = []
    for used in spend:
        own = [entry for entry in contributions if entry.model == used.model]
        accepted = sum(entry.status == ACCEPTED for entry in own)
        rows.append(asdict(used) | {"candidates": len(own), "accepted": accepted, "gain": sum(map(gain_of, own))})
    return rows
