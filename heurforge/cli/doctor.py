"""heurforge doctor"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from heurforge.cli.common import Json, emit, run_async, say, warn
from heurforge.cli.model_flags import (
    BaseUrl,
    ExtraFields,
    ModelCommand,
    ModelKeys,
    Models,
    ModelTimeout,
    ModelUrls,
    ReasoningEffort,
    as_settings,
)
from heurforge.errors import HeurforgeError, InputError, SandboxError


def doctor(
    sandbox: Annotated[
        str, typer.Option(help="docker, bubblewrap, process or auto; all that exist by default.")
    ] = "all",
    model: Models = None,
    model_command: ModelCommand = None,
    base_url: BaseUrl = None,
    model_url: ModelUrls = None,
    model_key: ModelKeys = None,
    reasoning_effort: ReasoningEffort = None,
    extra_fields: ExtraFields = None,
    model_timeout: ModelTimeout = None,
    json: Json = False,
) -> None:
    """Check that the sandboxes here stop misbehaving code, or try a model with one small request.

    With a model, sandboxes are checked only if --sandbox names one.
    """
    given = as_settings({name: value for name, value in locals().items() if name not in ("sandbox", "json")})
    if given and not (model or model_command):
        raise InputError("Name the model to try, with --model NAME or --model-command CMD.")
    show = warn if json else say
    reports = run_async(_try_models(given, show)) if given else []
    if not given or sandbox != "all":
        reports += run_async(_check_sandboxes(sandbox, show))
    if json:
        emit(reports)
    if not all(check["passed"] for report in reports for check in report["checks"]):
        raise typer.Exit(1)


async def _try_models(given: dict[str, Any], show: Callable[[str], None]) -> list[dict[str, Any]]:
    from heurforge.llm.trial import try_model
    from heurforge.settings import INBOX, OFFLINE, resolve

    settings, reports = resolve(given, None), []
    if not (models := sorted(settings.models - {OFFLINE, INBOX})):
        raise InputError("offline and inbox call no model, so there is nothing to try.")
    for model in models:
        try:
            reply, notices = await try_model(settings, model)
            passed, detail = True, " ".join([f"It replied, using {reply.usage.tokens:,} tokens.", *notices])
        except HeurforgeError as error:
            passed, detail = False, str(error)
        show(f"{model}:\n  {'ok    ' if passed else 'FAILED'}  {detail}")
        reports.append({"model": model, "checks": [{"name": "a small request", "passed": passed, "detail": detail}]})
    return reports


async def _check_sandboxes(sandbox: str, show: Callable[[str], None]) -> list[dict[str, Any]]:
    from heurforge.problems.base import Problem
    from heurforge.sandbox.base import Executor, Limits
    from heurforge.sandbox.choose import choose_sandbox
    from heurforge.sandbox.conformance import conformance
    from heurforge.sandbox.pool import LocalExecutor

    async def examine(name: str) -> dict[str, Any]:
        try:
            chosen = choose_sandbox(name, trusted=True, notify=warn)
        except SandboxError as error:
            if sandbox != "all":
                raise
            show(f"{name}: not available. {error}")
            return {"sandbox": name, "available": False, "error": str(error), "checks": []}

        async def factory(problem: Problem, limits: Limits) -> Executor:
            dummies = problem.dummies() if problem.dummies else []
            return LocalExecutor(chosen, problem, dummies, workers=1, limits=limits, notify=warn)

        caution = "" if chosen.isolated else " (it does not hide your files, so it is for trusted code)"
        show(f"{chosen.name}:{caution}")
        checks = []
        async for check in conformance(factory, isolated=chosen.isolated):
            show(f"  ok      {check.name}" if check.passed else f"  FAILED  {check.name}: {check.detail}")
            checks.append(asdict(check))
        return {"sandbox": chosen.name, "available": True, "checks": checks}

    return [await examine(name) for name in (("process", "bubblewrap", "docker") if sandbox == "all" else [sandbox])]
