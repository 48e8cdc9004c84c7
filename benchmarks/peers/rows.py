"""Each row of the benchmark: what runs, and the target that it is held to."""

import multiprocessing
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.peers import ours, rivals
from benchmarks.peers.cases import Case, Collection, Run
from heurforge.problems.base import Data, Instance
from heurforge.problems.registry import builtin

FUNSEARCH = {"weibull5k": 0.68, "binpack1": 5.30, "binpack3": 3.11}
"""Percent of excess bins, from Romera-Paredes et al., Nature 625 (2024)."""


class Line(NamedTuple):
    work: str
    instances: int
    ours: str
    peer: str
    ratio: str
    target: str
    met: bool | None


def _ours(case: Case, time_limit: float | None) -> Run:
    return case.scored(*ours.solve(case.problem, case.instance, time_limit))


def _mean(runs: list[Run]) -> Run:
    return Run(fmean(run.gap for run in runs), fmean(run.seconds for run in runs))


def _ratio(what: str, mine: float, theirs: float) -> str:
    return f"{what} {mine / theirs:.2f}" if theirs > 0 else "-"


def tsp(data: Collection) -> Iterator[Line]:
    cases = data.cases("tsp", "tsplib", "*.tsp", range(1001))
    own_runs, peer_runs, timed_runs = [], [], []
    for case in cases:
        own_runs.append(_ours(case, None))
        peer_runs.append(case.scored(*rivals.lkh(case.instance.data)))
        timed_runs.append(_ours(case, peer_runs[-1].seconds))
        case.show(ours=own_runs[-1], LKH=peer_runs[-1], equal_time=timed_runs[-1])
    own, peer, timed = _mean(own_runs), _mean(peer_runs), _mean(timed_runs)
    yield Line(
        "TSPLIB up to 1,000 nodes, own stopping rule",
        len(cases),
        str(own),
        f"LKH: {peer}",
        _ratio("time", own.seconds, peer.seconds),
        "gap ≤ 0.04%, time ratio ≤ 0.5",
        own.gap <= 0.04 and own.seconds <= 0.5 * peer.seconds,
    )
    work, ratio = "The same, given LKH's time", _ratio("gap", timed.gap, peer.gap)
    yield Line(work, len(cases), str(timed), f"LKH: {peer}", ratio, "gap ≤ 0.01%", timed.gap <= 0.01)


def _solve_with_peak_memory(instance: Instance, time_limit: float) -> tuple[float, float, float]:
    """Adds this process's peak megabytes. `getrusage` would also count those of the process that started it."""
    objective, seconds = ours.solve(builtin("tsp"), instance, time_limit)
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return objective, seconds, int(kibibytes) * 1024 / 1e6


def tsp_large(data: Collection) -> Iterator[Line]:
    """Solves in a new process, whose peak memory holds nothing of the peers, the other rows or kernel compilation."""
    cases, runs, peak = data.cases("tsp", "tsplib-large", "*.tsp"), [], 0.0
    _ours(cases[0], 0.01)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        for case in cases:
            objective, seconds, peak = worker.submit(_solve_with_peak_memory, case.instance, case.size / 500).result()
            runs.append(case.scored(objective, seconds))
            case.show(ours=runs[-1], peak=f"{peak:.0f} MB")
    mine, work = _mean(runs), "TSPLIB above 1,000 nodes, n/500 s"
    met = mine.gap <= 0.7 and peak < 600
    yield Line(work, len(cases), f"{mine}, {peak:.0f} MB", "optimal values", "-", "gap ≤ 0.7%, under 600 MB", met)


def _equal_time(
    work: str,
    cases: list[Case],
    seconds: float,
    name: str,
    rival: Callable[[Data, float], tuple[float, float]],
    share: float | None,
) -> Line:
    """Both get the same time. Our mean gap must be at most `share` of the rival's, if there is a target."""
    our_runs, peer_runs = [], []
    for case in cases:
        our_runs.append(_ours(case, seconds))
        peer_runs.append(case.scored(*rival(case.instance.data, seconds)))
        case.show(**{"ours": our_runs[-1], name: peer_runs[-1]})
    mine, peer = _mean(our_runs), _mean(peer_runs)
    target, met = ("-", None) if share is None else (f"gap ratio ≤ {share}", mine.gap <= share * peer.gap)
    ratio = _ratio("gap", mine.gap, peer.gap)
    return Line(f"{work}, {seconds} s", len(cases), str(mine), f"{name}: {peer}", ratio, target, met)


def cvrp(data: Collection, limits: tuple[float, float] = (2, 3.5), share: float | None = 0.75) -> Iterator[Line]:
    for smallest, seconds in zip((100, 500), limits, strict=True):
        cases = data.cases("cvrp", "cvrplib", "X/*.vrp", range(smallest, smallest + 101))
        yield _equal_time(
            f"CVRPLIB X, {smallest} to {smallest + 100} nodes", cases, seconds, "PyVRP", rivals.pyvrp, share
        )


def mkp(data: Collection) -> Iterator[Line]:
    for name in ("mknapcb1", "mknapcb3"):
        yield _equal_time(name, data.cases("mkp", "mkp", f"{name}.txt"), 0.6, "HiGHS", rivals.highs, 0.5)


def bpp(data: Collection) -> Iterator[Line]:
    """Items arrive in file order, which is random in these sets. The gap is that of the total number of bins."""
    for name, limit, strictly in (("weibull5k", 0.15, False), ("binpack1", 5.30, True), ("binpack3", 2.3, False)):
        cases, runs = data.cases("bpp", "bpp", f"{name}.txt"), []
        for case in cases:
            runs.append(_ours(case, None))
            case.show(ours=runs[-1])
        gap = fmean([run.gap for run in runs], [case.best_known for case in cases])
        yield Line(
            f"Online bin packing, {name}",
            len(cases),
            str(Run(gap, _mean(runs).seconds)),
            f"FunSearch, published: {FUNSEARCH[name]:.2f}%",
            _ratio("gap", gap, FUNSEARCH[name]),
            f"gap {'<' if strictly else '≤'} {limit:.2f}%",
            gap < limit if strictly else gap <= limit,
        )


ROWS: dict[str, Callable[[Collection], Iterator[Line]]] = {
    "tsp": tsp,
    "tsp-large": tsp_large,
    "cvrp": cvrp,
    "cvrp-30s": partial(cvrp, limits=(30, 30), share=None),
    "mkp": mkp,
    "bpp": bpp,
}
