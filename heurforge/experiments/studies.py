"""Sums up a study's finished runs. Runs that share an instance are scored against one reference for it."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from heurforge.daemon.status import status
from heurforge.evaluation.comparison import worst_tenth
from heurforge.evaluation.portfolio import margin
from heurforge.evaluation.trajectory import gap
from heurforge.problems.loading import restore_problem
from heurforge.store.store import open_store

MEASURES = ("gap", "worst_tenth", "seconds", "evaluation_seconds", "evaluations", "tokens")
ABLATIONS = [
    "",
    *(f"--without {part}" for part in ("tldr", "mdl", "mcl", "ssl-1", "ssl-2", "plr")),
    *(f"--metric {metric}" for metric in ("time", "time-to-10", "auc")),
    *(f"--groups {count}" for count in (1, 8)),
    "--strategy sampling",
]


async def summarise(runs: Mapping[str, Sequence[Path]]) -> list[dict[str, Any]]:
    """A row for each variant, from its runs: each measure's mean over them, with half its 95% interval."""
    records = {variant: [await _read(folder) for folder in folders] for variant, folders in runs.items()}
    best: dict[str, float] = {}
    for record in itertools.chain.from_iterable(records.values()):
        for row, _ in record["results"]:
            best[row.digest] = min(best.get(row.digest, math.inf), record["sign"] * row.reference)
    rows = []
    for variant, group in records.items():
        for record in group:
            sign = record["sign"]
            gaps = [gap(value, sign * best[row.digest], sign, row.initial) for row, value in record["results"]]
            record |= {"gap": fmean(gaps), "worst_tenth": worst_tenth(gaps)}
        measures = {name: _estimate([record[name] for record in group]) for name in MEASURES}
        rows.append({"variant": variant, "model": group[0]["model"], "runs": len(group)} | measures)
    return rows


async def _read(folder: Path) -> dict[str, Any]:
    async with open_store(folder) as store:
        state, rows = await status(store), await store.instances.rows()
        return {name: state[name] for name in ("model", "evaluations", "tokens")} | {
            "sign": restore_problem(await store.get("problem")).sign,
            "results": [(rows[instance], value) for instance, _, value in state["test"]["objectives"]],
            "seconds": state["test"]["b"]["seconds"],
            "evaluation_seconds": await store.runs.seconds_in_search(),
        }


def _estimate(values: list[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "margin": margin(values), "values": values}
