"""Puts a user's instances in a run: a new one, or one that goes on with all that it has learned."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from heurforge.daemon import intake
from heurforge.daemon.dataset import Item, describe, distribution
from heurforge.errors import InputError
from heurforge.problems.base import Data, Instance, Problem
from heurforge.settings import Settings
from heurforge.solvers.number_types import signature
from heurforge.store.instances import InstanceRow

PER_GROUP = 16
"""A group needs this many instances, so that about four can confirm its specialist."""
SIZE_PER_SECOND, LONGEST = 100, 10.0
"""A built-in problem's instance gets a second for each 100 nodes or items, up to 10, if its preset gives less."""


def fitted(problem: Problem, settings: Settings, given: Collection[str]) -> Settings:
    """Fewer groups for fewer instances, and more blocks to keep a batch as large. What the user gave stays."""
    names = [instance.name for instance in intake.gather(problem, settings).values()]
    intake.known_values(settings, names)
    if (count := len(names)) < 4:
        noun = "instance" if count == 1 else "instances"
        raise InputError(
            f"{settings.instances} holds {count} different {noun}. A run needs at least 4, "
            "and a dozen is better: some are held back to test the result."
        )
    groups = settings.groups if "groups" in given else min(settings.groups, max(1, count // PER_GROUP))
    blocks = settings.blocks if "blocks" in given else settings.blocks * max(groups, settings.groups) // groups
    effort = settings.reference_effort if "reference_effort" in given else max(settings.reference_effort, 1.0)
    return settings.changed(groups=groups, blocks=blocks, reference_effort=effort)


def items(problem: Problem, settings: Settings, rows: Mapping[int, InstanceRow], dummies: Sequence[Data]) -> list[Item]:
    """The instances that the run lacks, with their splits. Those in `rows` keep theirs."""
    held = {row.digest for row in rows.values()}
    new = [instance for digest, instance in intake.gather(problem, settings).items() if digest not in held]
    described = [
        (describe(problem, instance, id_, "", _horizon(problem, settings, instance.data)), instance)
        for id_, instance in enumerate(new, max(rows, default=0) + 1)
    ]
    if not problem.fixed_types:
        _set_aside(described, dummies)
    usable = [row for row, _ in described if not row.split]
    if not rows and len(usable) < len(intake.SHARES):
        raise InputError(
            "The instances differ too much in their keys and number types. Make `read` give each the same."
        )
    counts = Counter(row.split for row in rows.values() if row.split in intake.SHARES)
    for row, split in zip(usable, intake.deal([row.size for row in usable], counts, settings.seed), strict=True):
        row.split = split
    if not rows:
        first = len(described) + 1
        described += [
            (describe(problem, Instance("dummy", data), id_, "dummy", 1.0), Instance("dummy", data))
            for id_, data in enumerate(dummies, first)
        ]
    return described


def take_known(problem: Problem, settings: Settings, rows: Sequence[InstanceRow]) -> list[InstanceRow]:
    """Returns the rows that the table names. A known value is the reference until a solver beats it."""
    rows = [row for row in rows if row.split != "dummy"]
    known = intake.known_values(settings, [row.name for row in rows])
    named = [row for row in rows if row.name in known]
    for row in named:
        if row.reference_kind == "bound" or problem.sign * known[row.name] <= problem.sign * row.reference:
            row.reference, row.reference_kind = known[row.name], "best-known"
    return named


def tally(rows: Sequence[InstanceRow]) -> str:
    counts = Counter(row.split for row in rows if row.name != "dummy" or row.split != "dummy")
    aside = f", {counts['dummy']} to compile on" if counts["dummy"] else ""
    return (
        f"{counts.total()} different instances: {counts['train']} to train on, {counts['validation']} to validate on, "
        f"{counts['test']} held back for the test{aside}."
    )


def _set_aside(described: Sequence[Item], dummies: Sequence[Data]) -> None:
    """Solvers see what they compile on before any clock starts, so such an instance can be in no split."""
    covered = {signature(data) for data in dummies}
    for row, instance in sorted(described, key=lambda item: item[0].size):
        if (types := signature(instance.data)) not in covered:
            covered.add(types)
            row.split = "dummy"


def _horizon(problem: Problem, settings: Settings, data: Data) -> float:
    if declared := settings.time_limit or problem.time_limit:
        return declared
    size = problem.size(data)
    return max(distribution(problem, settings).horizon(size), min(round(size / SIZE_PER_SECOND, 1), LONGEST))
