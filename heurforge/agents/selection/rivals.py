"""What a prompt shows of the contest: where the parent stands, the solvers near it, and what the tuner has tried."""

import difflib
from typing import Any

from heurforge.agents.selection.contest import NEAR
from heurforge.agents.selection.standings import KEY, Standings
from heurforge.solvers.solver import Solver
from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store

SHOWN = 2
MOST_CHARACTERS = 14_000
"""Of one near miss's code."""


async def rivals_of(store: Store, parent: Solver) -> dict[str, Any]:
    """Variables for the templates. All figures compare a solver with the best one."""
    standings, best = await store.load(KEY, Standings), (await store.solvers.slots())[POPULATION][0].solver
    misses = standings.near_misses()
    shown: list[dict[str, Any]] = []
    for miss in misses:
        solver = (await store.solver(miss.solver)).solver
        if miss.merit >= NEAR and solver.mechanism_id != parent.mechanism_id and len(shown) < SHOWN:
            candidate = await store.candidates.get(miss.candidate) if miss.candidate else None
            idea = candidate.idea if candidate else ""
            shown.append({"idea": idea, "figures": miss.figures} | _code(parent.mechanism, solver.mechanism))
    own = next((miss.figures for miss in misses if miss.solver == parent.id), "")
    tuned = [tuning.report for tuning in standings.tunings if tuning.mechanism == parent.mechanism_id and tuning.report]
    return {"standing": "" if parent.id == best else own, "near_misses": shown, "tuned": tuned}


def _code(parent: str, other: str) -> dict[str, Any]:
    """As a diff against the parent, unless the whole is shorter."""
    diff = "\n".join(list(difflib.unified_diff(parent.splitlines(), other.splitlines(), n=2, lineterm=""))[2:])
    text, language = (diff, "diff") if len(diff) < len(other) else (other, "python")
    return {"code": text[:MOST_CHARACTERS], "language": language, "cut": len(text) > MOST_CHARACTERS}
