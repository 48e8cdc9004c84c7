"""Renders a prompt from the shipped templates and a run's overrides. An undefined variable is an error."""

import functools
import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.meta import find_undeclared_variables
from jinja2.sandbox import ImmutableSandboxedEnvironment

from heurforge.errors import InputError


def read_templates(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(folder.glob("*.j2"))}


TEMPLATES = read_templates(Path(__file__).with_name("templates"))
"""Those that every strategy has."""
CLOSING = "closing"
MAX_PROMPT = 2_000_000


def render(name: str, variables: Mapping[str, Any], overrides: Mapping[str, str], shipped: Mapping[str, str]) -> str:
    """The named template, then `closing`: guidance, repair and reply format, which overriding the first cannot drop."""
    environment = _environment(tuple({**shipped, **overrides}.items()))
    try:
        parts = [_bounded(environment.get_template(part).generate(variables)) for part in (name, CLOSING)]
    except Exception as error:  # a template is a program, and may raise anything
        remedy = f" The run overrides {', '.join(overrides)}: in chat, `/template NAME reset` restores one."
        cause = f"The prompt template for {name} does not render: {str(error).rstrip('.') or type(error).__name__}."
        raise InputError(cause + remedy if overrides else cause) from None
    return "\n\n".join(parts).strip() + "\n"


def check_override(name: str, text: str, shipped: Mapping[str, str]) -> None:
    """Finds bad syntax and unknown variables, also in branches that only a later prompt would take."""
    environment = _environment(())
    known = {word for source in shipped.values() for word in find_undeclared_variables(environment.parse(source))}
    try:
        unknown = find_undeclared_variables(environment.parse(text)) - known
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"The template for {name}, line {error.lineno}: {error.message}") from None
    except RecursionError:
        raise InputError(f"The template for {name} is nested too deeply.") from None
    if unknown:
        raise InputError(
            f"The template for {name} uses the unknown {', '.join(sorted(unknown))}. "
            f"The variables: {', '.join(sorted(known))}."
        )


def _bounded(pieces: Iterable[str]) -> str:
    text = io.StringIO()
    for piece in pieces:
        text.write(piece)
        if text.tell() > MAX_PROMPT:
            raise ValueError(f"it gives more than {MAX_PROMPT:,} characters")
    return text.getvalue().strip()


@functools.lru_cache(maxsize=2)
def _environment(templates: tuple[tuple[str, str], ...]) -> jinja2.Environment:
    environment = ImmutableSandboxedEnvironment(
        loader=jinja2.DictLoader(dict(templates)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"fenced": fenced, "schedule": schedule_text, "percent": "{:.3%}".format}
    return environment


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def schedule_text(schedule: Mapping[str, Any]) -> str:
    """JSON with a line for each phase."""

    def value(part: Any) -> str:
        if isinstance(part, list) and part:
            return "[\n" + ",\n".join(f"    {json.dumps(phase)}" for phase in part) + "\n  ]"
        return json.dumps(part)

    return "{\n" + ",\n".join(f"  {json.dumps(key)}: {value(part)}" for key, part in schedule.items()) + "\n}"
