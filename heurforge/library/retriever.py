"""Serves the solver that fits an instance (PLR), from a run's library, also while it runs, or from the shipped one."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heurforge.errors import InputError
from heurforge.problems.base import Data, Problem
from heurforge.problems.loading import has_changed, load_problem, restore_problem
from heurforge.solvers.given import given_seed
from heurforge.solvers.library import Entry, Library, Route, shipped
from heurforge.solvers.router import Router
from heurforge.solvers.seeds import backbone, backbone_names
from heurforge.store.store import Store, open_store

_log = logging.getLogger("heurforge")


@dataclass(frozen=True)
class Retriever:
    problem: Problem
    library: Library
    dummies: list[Data]
    fixed: Entry | None = None
    """A solver that the user named, to be used whatever the group."""

    @classmethod
    async def of_store(cls, store: Store, solver: str | None = None) -> "Retriever":
        problem = restore_problem(await store.get("problem"))
        dummies = [instance.data for instance in await store.instances.dummies()]
        return cls(problem, await store.library(), dummies, await named(store, problem, solver) if solver else None)

    @classmethod
    async def open(
        cls,
        run: Path | None,
        problem: str | None,
        solver: str | None = None,
        *,
        notify: Callable[[str], None] = _log.warning,
    ) -> "Retriever":
        """`notify` is told if the problem's file is no longer the one that the run stored."""
        if run is not None:
            async with open_store(run) as store:
                retriever = await cls.of_store(store, solver)
                remembered = await store.get("problem_file")
            file = Path(remembered) if remembered else None
            if problem:
                given = load_problem(problem)
                if given.name != retriever.problem.name:
                    raise InputError(f"The run in {run} is for {retriever.problem.name}, not for {problem}.")
                file = given.file
            if file and has_changed(retriever.problem, file):
                notify(
                    f"warning: {file} has changed since the run stored it. The run's copy is used, so a solution may "
                    f"break a rule that was added since. To use the new text, run `heurforge evolve` on it again."
                )
            return retriever
        if problem is None:
            raise InputError("Name the problem with --problem, or a run with --run.")
        loaded = load_problem(problem)
        library = _library_without_a_run(loaded)
        fixed = _solver_without_a_run(loaded, library, solver) if solver else None
        return cls(loaded, library, loaded.dummies() if loaded.dummies else [], fixed)

    def by_profile(self, profile: Any) -> Route:
        """Takes a profile as JSON gives it, or all of an earlier answer that holds one."""
        if isinstance(profile, dict) and isinstance(profile.get("profile"), dict):
            profile = profile["profile"]
        if not isinstance(profile, dict):
            raise InputError("A profile is a JSON object from feature names to numbers.")
        features = self.library.router.features
        for name, value in profile.items():
            if name not in features:
                raise InputError(f"{name!r} is not a feature of this library. It has: {', '.join(features) or 'none'}.")
            if type(value) not in (int, float) or not abs(value) < 1e100:
                raise InputError(f"The feature {name} must be a finite number, not {value!r}.")
        online = self.problem.online
        only_upfront = online is not None and profile.keys() <= set(online.upfront_features)
        needs_sample = only_upfront and len(profile) < len(features)
        return self.library.route(profile, specialise=not needs_sample)


def describe(route: Route) -> dict[str, Any]:
    return {
        "group": route.group,
        "distance": route.distance,
        "far": route.far,
        "solver": route.entry.solver.id,
        "specialist": route.specialist,
        "origin": route.entry.origin,
        "profile": route.profile,
    }


async def named(store: Store, problem: Problem, name: str) -> Entry:
    """A run's solver by id, `seed` or `best`, or one of the problem's backbones."""
    if problem.toolkit and name in backbone_names(problem.toolkit):
        return Entry(backbone(problem.toolkit, name), "literature")
    return await store.solver(name)


def _library_without_a_run(problem: Problem) -> Library:
    """The shipped library, or else one that holds only the problem's seed."""
    if problem.toolkit:
        return shipped(problem.toolkit)
    seed = given_seed(problem)
    if seed is None:
        raise InputError(
            f"No library ships for {problem.name}, and it has no seed solver. "
            "Name one with SEED in its file, or make a library with `heurforge evolve` and pass its --run."
        )
    return Library(Router(), Entry(seed, "user"))


def _solver_without_a_run(problem: Problem, library: Library, name: str) -> Entry:
    entries = {"best": library.generalist} | {entry.solver.id: entry for entry in library.entries()}
    if name in entries:
        return entries[name]
    if problem.toolkit:
        return Entry(backbone(problem.toolkit, str(problem.backbone) if name == "seed" else name), "literature")
    if name != "seed":
        raise InputError(f"Without --run, {problem.name} has only its seed solver, not {name!r}. Leave out --solver.")
    return library.generalist
