"""What a run would use and spend, worked out in a scratch folder. It runs no solver and asks no model."""

import asyncio
import contextlib
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from heurforge.agents.proposing.author import AUTHOR
from heurforge.agents.proposing.briefing import Brief, Briefing
from heurforge.agents.usage import idle_settings
from heurforge.daemon.setup import prepare, settings_for
from heurforge.llm.types import estimate_tokens
from heurforge.problems.base import Problem
from heurforge.settings import OFFLINE
from heurforge.store.store import FILENAME, open_store

USUAL_REPLY = 4000
"""The tokens of a reply with a mechanism, until the run has replies of its own. Reasoning can add many more."""


async def plan(problem: Problem, folder: Path, given: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        if (folder / FILENAME).is_file():
            async with open_store(folder) as store:
                await asyncio.to_thread(_copy, store.database.path, Path(scratch, FILENAME))
        async with open_store(Path(scratch), create=True) as store:
            store.folder = folder  # for messages
            settings = await settings_for(store, problem, given)
            await prepare(store, problem, settings)
            briefing = Briefing(store, problem, settings, await store.instances.rows())
            done = sum((await store.candidates.counts()).values())
            proposal = await _proposal(briefing)
    rows = [row for row in briefing.rows.values() if row.split != "dummy"]
    horizons = [row.horizon for row in rows if row.split == "train"]
    runs = briefing.strategy.runs_per_candidate(settings, len(horizons))
    return {
        "problem": problem.name,
        "strategy": settings.strategy,
        "instances": dict(Counter(row.split for row in rows)),
        "sizes": [min(row.size for row in rows), max(row.size for row in rows)],
        "horizon": fmean(horizons),
        "runs_per_proposal": runs,
        "solver_seconds_per_proposal": runs * fmean(horizons),
        "proposals": None if settings.evaluations is None else max(0, settings.evaluations - done),
        "models": proposal,
        "warnings": idle_settings(settings, given),
    }


async def _proposal(briefing: Briefing) -> list[dict[str, Any]]:
    """For each model of the agent that would be asked first: the tokens and the cost of one proposal."""
    store, settings = briefing.store, briefing.settings
    if await store.get("seed"):
        brief = await briefing.strategy.next_brief(briefing, briefing.strategy.agents(settings)[0], False)
    else:
        brief = Brief(AUTHOR, "both", None)
    tokens_in = estimate_tokens((await briefing.prompt(brief))[0])
    earlier = [p.reply for c in await store.candidates.recent(brief.agent, 8) for p in await store.prompts.of(c.id)]
    tokens_out = round(fmean([estimate_tokens(reply) for reply in earlier if reply] or [USUAL_REPLY]))
    tokens_out = min(tokens_out, settings.max_reply_tokens or tokens_out)
    models = []
    for model in sorted(settings.models - {OFFLINE}):
        price = settings.prices.get(model)
        cost = (tokens_in * price[0] + tokens_out * price[1]) / 1e6 if price else None
        models.append({"model": model, "tokens_in": tokens_in, "tokens_out": tokens_out, "cost": cost})
    return models


def _copy(source: Path, target: Path) -> None:
    with contextlib.closing(sqlite3.connect(source)) as original, contextlib.closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
