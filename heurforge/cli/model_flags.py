"""The flags that say where replies come from, which `evolve` and `doctor` share."""

import json
from typing import Annotated, Any

from typer import Option

from heurforge.errors import InputError

Models = Annotated[
    list[str] | None, Option("--model", help="offline (default), inbox, or a model's name. Several share the work.")
]
ModelCommand = Annotated[
    str | None, Option(metavar="CMD", help="A program as the model: the prompt on its input, the reply on its output.")
]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="The endpoint; its key is in OPENAI_API_KEY.")]
ModelUrls = Annotated[list[str] | None, Option(metavar="MODEL=URL", help="Another endpoint for one model.")]
ModelKeys = Annotated[
    list[str] | None, Option(metavar="MODEL=VARIABLE", help="The environment variable with one model's key.")
]
ReasoningEffort = Annotated[str | None, Option(metavar="LEVEL", help="Such as low, medium or high; sent if given.")]
ExtraFields = Annotated[str | None, Option(metavar="JSON", help="An object whose fields go into every request.")]
ModelTimeout = Annotated[float | None, Option(metavar="S", help="How long a model may be silent; 1800.")]

PAIRS = {"agent_model": "AGENT=MODEL", "model_url": "MODEL=URL", "model_key": "MODEL=VARIABLE", "price": "MODEL=IN,OUT"}


def as_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, with those that hold pairs or JSON parsed, under their settings' names."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in PAIRS.keys() & given.keys():
        given[f"{name}s"] = dict(_pair(text, name) for text in given.pop(name))
    try:
        for model, parts in given.get("prices", {}).items():
            given["prices"][model] = [float(part) for part in parts.split(",")]
    except ValueError:
        raise InputError("--price takes MODEL=IN,OUT, such as small=0.25,2.") from None
    if "extra_fields" in given:
        try:
            given["extra_fields"] = json.loads(given["extra_fields"])
        except ValueError as error:
            raise InputError(f"""--extra-fields takes a JSON object, such as '{{"top_p": 0.9}}'. {error}.""") from None
    return given


def _pair(text: str, name: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key or not value:
        shown = "" if name in ("model_url", "model_key") else f", not {text!r}"  # those two may hold a secret
        raise InputError(f"--{name.replace('_', '-')} takes {PAIRS[name]}{shown}.")
    return key, value
