"""Made-up runs, for tests of the rules that judge them."""

from dataclasses import replace

from heurforge.evaluation.scores import Score
from heurforge.solvers.result import Result, Status
from heurforge.store.instances import InstanceRow

ROW = InstanceRow(1, "a", "train", "", 10, 10.0, 200.0, {}, 0, 100.0, "best-seen", "")
FAILED = Score(Result(Status.CRASH), ROW, 1)


def score(gap, seconds=1.0, at=0.5):
    return Score(Result(Status.OK, seconds, [(0.0, 200.0), (at, 100 * (1 + gap))]), ROW, 1)


def spread(pairs, instances=None):
    """The pairs, dealt out to so many instances; by default each to one of its own."""
    rows = [replace(ROW, id=index % (instances or len(pairs))) for index in range(len(pairs))]
    return [(replace(a, row=row), replace(b, row=row)) for (a, b), row in zip(pairs, rows, strict=True)]


def batch(gap=0.01, seconds=1.0, at=0.5, count=24):
    return spread([(score(0.01), score(gap, seconds, at))] * count)


def noisy(rng, factor):
    levels = rng.lognormal(-5, 0.5, 24)
    run = lambda level: score(level * rng.lognormal(0, 0.5), rng.lognormal(0, 0.1), rng.uniform(0.1, 0.6))  # noqa: E731
    return spread([(run(level), run(level * factor)) for level in levels])
