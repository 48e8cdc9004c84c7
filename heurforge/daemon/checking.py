"""Tests a user's problem and its seed solver, with no run and no model."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from heurforge.agents.proposing.author import seed_fault
from heurforge.daemon import intake
from heurforge.errors import Infeasible, InputError, ProblemError
from heurforge.problems.base import Instance, Problem
from heurforge.problems.own.trials import SLOW_CHECK, Trial, try_instance
from heurforge.sandbox.base import Job
from heurforge.sandbox.executors import open_executor
from heurforge.settings import Settings
from heurforge.solvers.given import given_seed
from heurforge.solvers.local import rehearsal
from heurforge.solvers.number_types import signature
from heurforge.solvers.solver import Solver
from heurforge.store.instances import data_digest

GENERATED, SEED_RUNS = 6, 3
Report = Callable[[str, str], None]
"""Takes `ok` or `warning`, and a finding. A fault is raised."""


async def check(
    problem: Problem, folder: str | None, sandbox: str, report: Report, encoding: str | None = None
) -> None:
    if problem.toolkit:
        raise InputError(f"{problem.name} is built in. `check` is for a file of your own; `heurforge init` writes one.")
    kind = "online" if problem.online else "anytime"
    report("ok", f"{problem.name}.py loads: {kind}, {'maximising' if problem.maximise else 'minimising'}.")
    instances = _instances(problem, folder, encoding, report)
    trials = [_tried(problem, instance) for instance in instances]
    sizes = [problem.size(instance.data) for instance in instances]
    report("ok", f"`initial` and `check` work on {len(instances)} instances, of sizes {min(sizes)} to {max(sizes)}.")
    for text in _warnings(problem, instances, trials):
        report("warning", text)
    if not problem.profile:
        report("ok", "There is no `profile`, so instances will be grouped by how solvers do on them.")
    if seed := given_seed(problem):
        await _run_seed(problem, seed, instances[:SEED_RUNS], trials, sandbox, report)
    else:
        report("ok", "There is no SEED, so `evolve` needs --model: the model will write the first solver.")


def _instances(problem: Problem, folder: str | None, encoding: str | None, report: Report) -> list[Instance]:
    instances = list(intake.gather(problem, Settings(instances=folder, encoding=encoding)).values())
    if source := problem.distributions.get("quick"):
        drawn = [source.draw(np.random.default_rng(index), index) for index in range(GENERATED)]
        digests = [data_digest(instance.data) for instance in drawn]
        if data_digest(source.draw(np.random.default_rng(0), 0).data) != digests[0]:
            report("warning", "`generate` has randomness that is not from `rng`, so --seed will not repeat a run.")
        if len(set(digests)) == 1:
            raise ProblemError(f"{problem.name}.py: `generate` gives the same instance each time. Draw from `rng`.")
        instances += drawn
    if not instances:
        raise InputError(f"{problem.name}.py has no `generate`, so name some instance files with --instances.")
    if problem.read and not folder:
        report("ok", "`read` was not tried. Name a file or a folder with --instances to try it.")
    return instances


def _tried(problem: Problem, instance: Instance) -> Trial:
    try:
        trial = try_instance(problem, instance, np.random.default_rng(0))
        rehearsal(problem, instance.data)
    except Infeasible as error:
        raise ProblemError(f"{problem.name}.py: `observe` refuses a decision of `initial`: {error}") from None
    except ProblemError as error:
        raise ProblemError(f"{error}\nThe instance was {instance.name}.") from None
    return trial


def _warnings(problem: Problem, instances: Sequence[Instance], trials: Sequence[Trial]) -> list[str]:
    text, warnings, data = problem.description.lower(), [], instances[0].data
    for key in problem.online.upfront(data) if problem.online else data:
        if not re.search(rf"(?<!\w){re.escape(key.lower())}(?!\w)", text):
            warnings.append(f"DESCRIPTION never names the key `{key}`, so the model cannot know of it.")
    says = {word: bool(re.search(rf"\b{word}i[sz]", text)) for word in ("maxim", "minim")}
    if says["maxim"] != says["minim"] and says["maxim"] != problem.maximise:
        warnings.append(f"DESCRIPTION speaks of the opposite aim to MAXIMISE, which is {problem.maximise}.")
    types = [signature(instance.data) for instance in instances]
    if differing := frozenset.union(*types) - frozenset.intersection(*types):
        keys = ", ".join(sorted({f"`{key}`" for key, _, _ in differing}))
        warnings.append(f"Instances differ in the type of {keys}. Give it one type, or solvers compile for each.")
    if (seconds := min(trial.check_seconds for trial in trials)) > SLOW_CHECK:
        warnings.append(f"`check` takes {seconds:.2f} s, and runs for each improvement. Evolution will be slow.")
    return warnings


async def _run_seed(
    problem: Problem, seed: Solver, instances: Sequence[Instance], trials: Sequence[Trial], sandbox: str, report: Report
) -> None:
    dummies = problem.dummies() if problem.dummies else [instances[0].data]
    async with open_executor(
        problem, dummies, trusted=True, notify=lambda text: report("ok", text), sandbox=sandbox, workers=1
    ) as executor:
        results = await executor.run([Job(seed, instance, 0, problem.time_limit or 1.0) for instance in instances])
    improved = False
    for instance, trial, result in zip(instances, trials, results, strict=False):
        if not result.ok:
            raise ProblemError(seed_fault(problem, result.status, f"On {instance.name}: {result.error}"))
        change = f"from {trial.initial:g} to {result.objective:g} in {result.seconds:.3f} s"
        report("ok", f"The seed takes {instance.name} {change}.")
        improved |= problem.sign * result.objective < problem.sign * trial.initial
    if not improved:
        report("warning", "The seed never beats `initial`. Does it offer its solutions, and is MAXIMISE right?")
