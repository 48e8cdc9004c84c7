"""Creates a run, or checks that a command fits the run that it resumes."""

import asyncio
from typing import Any

from heurforge.agents.usage import check_names
from heurforge.daemon import dataset, own_instances, revision
from heurforge.daemon.first_solvers import add_first_solvers, default_backbone, first_solver
from heurforge.errors import InputError
from heurforge.problems.base import Problem
from heurforge.problems.loading import problem_record, record_title
from heurforge.settings import Settings, resolve
from heurforge.solvers.router import Router
from heurforge.solvers.seeds import STRONG, backbone, backbone_names
from heurforge.solvers.solver import Solver
from heurforge.store.store import Store
from heurforge.store.transaction import Transaction


def new_settings(problem: Problem, given: dict[str, Any]) -> Settings:
    """Raises for the mistakes that can be found without a run's folder, such as a bad instance file."""
    settings = resolve(given, None)
    check_names(settings)
    settings = settings.changed(backbone=settings.backbone or default_backbone(problem, settings))
    if problem.profile is None and "grouping" not in given:
        settings = settings.changed(grouping="behaviour")
    if settings.instances:
        settings = own_instances.fitted(problem, settings, given)
    elif settings.best_known:
        raise InputError("--best-known gives values for your own instances. Name their folder with --instances.")
    else:
        dataset.distribution(problem, settings)
    first_solver(problem, settings)
    return settings


async def settings_for(store: Store, problem: Problem, given: dict[str, Any]) -> Settings:
    record = await store.get("problem")
    if record and (held := record_title(record)) != record_title(problem_record(problem)):
        raise InputError(f"The run in {store.folder} is for {held}, not for this problem. Choose another --run.")
    if record is None or await revision.starts_afresh(store, problem, given.get("instances")):
        return await asyncio.to_thread(new_settings, problem, given)
    settings = resolve(given, await store.get("settings"))
    check_names(settings)
    return settings


def reference_solver(problem: Problem, seed: Solver | None) -> Solver | None:
    """The solver whose longer run starts each reference. An online policy gains nothing from more time."""
    if problem.online:
        return None
    if problem.toolkit and STRONG in backbone_names(problem.toolkit):
        return backbone(problem.toolkit, STRONG)
    return seed


async def prepare(store: Store, problem: Problem, settings: Settings) -> None:
    """All is written in one transaction, so that a start that is cut short is simply made again."""
    async with store.transaction() as tx:
        if await store.get("problem") is None:
            await asyncio.to_thread(_create, tx, store, problem, settings)
        elif await revision.starts_afresh(store, problem, settings.instances):
            store.clear(tx)
            await asyncio.to_thread(_create, tx, store, problem, settings)
        else:
            await revision.revise(tx, store, problem)
            await _add_instances(tx, store, problem, settings)
        store.put(tx, "settings", settings.stored())
        if problem.file:
            store.put(tx, "problem_file", str(problem.file))


def _create(tx: Transaction, store: Store, problem: Problem, settings: Settings) -> None:
    store.put(tx, "problem", problem_record(problem))
    store.put(tx, "files", bool(settings.instances))
    if settings.instances:
        items = own_instances.items(problem, settings, {}, problem.dummies() if problem.dummies else [])
        rows = [row for row, _ in items]
        text = f"Read {own_instances.tally(rows)}"
        if known := own_instances.take_known(problem, settings, rows):
            text += f" {len(known)} have a known value."
        store.events.record(tx, "instances", text)
    else:
        items = dataset.generate(problem, settings)
    dataset.install(tx, store, settings, items)
    add_first_solvers(tx, store, problem, settings, items)


async def _add_instances(tx: Transaction, store: Store, problem: Problem, settings: Settings) -> None:
    """New instances go to the nearest of the run's groups, which stay as they are, and so keep their specialists."""
    if not settings.instances and not settings.best_known:
        return
    rows, dummies = await store.instances.rows(), [instance.data for instance in await store.instances.dummies()]
    items = await asyncio.to_thread(own_instances.items, problem, settings, rows, dummies)
    new, router = [row for row, _ in items], Router(**await store.get("router"))
    known = own_instances.take_known(problem, settings, [*rows.values(), *new])
    for row in new:
        row.grp = router.nearest(row.profile)[0] if row.profile.keys() & set(router.features) else 0
    store.instances.add(tx, items)
    for row in known:
        store.instances.save_reference(tx, row)
    if new:
        store.put(tx, "files", True)
        store.put(tx, "test", None)
        store.events.record(tx, "instances", f"Added {own_instances.tally(new)}")
