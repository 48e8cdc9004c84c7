"""Makes a new run's instances: disjoint splits, their profiles and their groups."""

from dataclasses import asdict

import numpy as np

from heurforge.agents.registry import strategy_named
from heurforge.errors import InputError, ProblemError
from heurforge.evaluation.grouping import fit_router
from heurforge.problems.base import Distribution, Instance, Problem
from heurforge.settings import Settings
from heurforge.store.instances import InstanceRow, data_digest
from heurforge.store.store import Store
from heurforge.store.transaction import Transaction

SPLITS = ("train", "validation", "test")
Item = tuple[InstanceRow, Instance]


def distribution(problem: Problem, settings: Settings) -> Distribution:
    preferred = strategy_named(settings.strategy).distributions(settings)
    for name in (*preferred, settings.preset, "quick"):
        if name in problem.distributions:
            return problem.distributions[name]
    raise InputError(f"{problem.name} cannot generate instances. Pass a folder of them with --instances.")


def generate(problem: Problem, settings: Settings) -> list[Item]:
    """Each instance has a random stream of its own, from the run's seed, its split and its index."""
    source = distribution(problem, settings)
    drawn = [
        (split, source.draw(np.random.default_rng([settings.seed, number, index]), index))
        for number, split in enumerate(SPLITS)
        for index in range(getattr(source, split))
    ]
    drawn += [("dummy", Instance("dummy", data)) for data in (problem.dummies() if problem.dummies else [])]
    items = []
    for id_, (split, instance) in enumerate(drawn, 1):
        horizon = settings.time_limit or source.horizon(problem.size(instance.data))
        items.append((describe(problem, instance, id_, split, horizon), instance))
    return items


def describe(problem: Problem, instance: Instance, id_: int, split: str, horizon: float) -> InstanceRow:
    try:
        return _row(problem, instance, id_, split, horizon)
    except ProblemError as error:
        raise ProblemError(f"{error}\nThe instance was {instance.name}.") from None


def _row(problem: Problem, instance: Instance, id_: int, split: str, horizon: float) -> InstanceRow:
    data = instance.data
    initial = float(problem.check(data, np.asarray(problem.initial(data))))
    reference, kind = (float(problem.bound(data)), "bound") if problem.bound else (initial, "unstarted")
    return InstanceRow(
        id=id_,
        name=instance.name,
        split=split,
        digest=data_digest(data),
        size=problem.size(data),
        horizon=horizon,
        initial=initial,
        profile=problem.profile(data) if problem.profile else {},
        grp=0,
        reference=reference,
        reference_kind=kind,
        family=instance.notes.get("family", ""),
    )


def install(tx: Transaction, store: Store, settings: Settings, items: list[Item]) -> None:
    """Groups the instances by a router that has seen the training split alone."""
    profiles = [row.profile for row, _ in items if row.split == "train"]
    router = fit_router(profiles if settings.grouping == "profile" else [], settings.groups, settings.seed)
    for row, _ in items:
        row.grp = router.nearest(row.profile)[0]
    store.instances.add(tx, items)
    store.put(tx, "router", asdict(router))
