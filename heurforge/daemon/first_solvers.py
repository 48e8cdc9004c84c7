"""The solvers that a new run starts from: a backbone, a user's seed, or the shipped library."""

from collections import Counter
from collections.abc import Collection, Sequence

from heurforge.agents.registry import strategy_named
from heurforge.daemon.dataset import Item
from heurforge.errors import InputError
from heurforge.problems.base import Problem
from heurforge.settings import OFFLINE, Settings
from heurforge.solvers.cache import SHARED
from heurforge.solvers.given import given_seed
from heurforge.solvers.library import Entry, shipped
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.seeds import backbone, backbone_names
from heurforge.store.solvers import POPULATION, Member
from heurforge.store.store import Store
from heurforge.store.transaction import Transaction

SHIPPED = "shipped"
"""As `--backbone`, the whole shipped library."""


def default_backbone(problem: Problem, settings: Settings) -> str | None:
    if problem.toolkit is None:
        return None
    if (preferred := strategy_named(settings.strategy).backbone) in backbone_names(problem.toolkit):
        return preferred
    return SHIPPED if settings.instances and settings.toolkit else problem.backbone


def first_solver(problem: Problem, settings: Settings) -> Entry | None:
    """None if a model is to write it."""
    if settings.backbone is None:
        if seed := given_seed(problem):
            return Entry(seed, "user")
        if settings.model_of("author") == OFFLINE:
            raise InputError(
                f"{problem.name} has no seed solver, and offline mode cannot write one. "
                "Pass --model, or name a seed with SEED in the problem's file."
            )
        return None
    if problem.toolkit is None:
        raise InputError(f"--backbone is for built-in problems. Name a seed solver with SEED in {problem.name}.py.")
    if settings.backbone == SHIPPED:
        entry = shipped(problem.toolkit).generalist
    else:
        entry = Entry(backbone(problem.toolkit, settings.backbone), "literature")
    if not settings.toolkit and declarations(entry.solver.mechanism).kernels - {SHARED}:
        raise InputError(f"The backbone {settings.backbone} is built from the toolkit, which --no-toolkit hides.")
    return entry


def add_first_solvers(
    tx: Transaction, store: Store, problem: Problem, settings: Settings, items: Sequence[Item]
) -> None:
    if settings.backbone == SHIPPED:
        _inherit(tx, store, problem, settings, [item for item in items if item[0].split == "train"])
    elif seed := first_solver(problem, settings):
        store.solvers.add(tx, seed)
        set_seed(tx, store, seed.solver.id)


def set_seed(tx: Transaction, store: Store, solver: str, others: Collection[str] = ()) -> None:
    """The population becomes the seed, followed by the others."""
    store.put(tx, "seed", solver)
    store.solvers.place(tx, POPULATION, [Member(name) for name in (solver, *others)])


def _inherit(tx: Transaction, store: Store, problem: Problem, settings: Settings, train: Sequence[Item]) -> None:
    """The seed is the shipped solver that serves most training instances; a group that differs keeps its own."""
    assert problem.toolkit
    library = shipped(problem.toolkit)
    picks = [(row.grp, library.route_instance(problem, instance.data).entry) for row, instance in train]
    for entry in {entry.solver.id: entry for _, entry in picks}.values():
        store.solvers.add(tx, entry)
    seed, *others = [name for name, _ in Counter(entry.solver.id for _, entry in picks).most_common()]
    set_seed(tx, store, seed, others)
    if strategy_named(settings.strategy).inherits_specialists(settings):
        for group in {group for group, _ in picks}:
            ((usual, _),) = Counter(entry.solver.id for at, entry in picks if at == group).most_common(1)
            if usual != seed:
                store.solvers.place(tx, group, [Member(usual)])
