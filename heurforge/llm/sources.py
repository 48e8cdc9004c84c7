"""Gives each model that the settings name its source, and each server its own key and no other."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Collection

from heurforge.errors import InputError
from heurforge.llm.address import KEY_VARIABLE, Address
from heurforge.llm.command import Command
from heurforge.llm.outage import Notify
from heurforge.llm.source import SILENCE_SECONDS, Source
from heurforge.settings import COMMAND, INBOX, OFFLINE, Settings


@contextlib.asynccontextmanager
async def open_sources(
    settings: Settings, models: Collection[str], notify: Notify, answered: Collection[str] = ()
) -> AsyncIterator[dict[str, Source]]:
    """`answered` holds the models that have given a reply before, whose sources are waited for if they are down."""
    timeout = settings.model_timeout or SILENCE_SECONDS
    addresses = {model: address_of(settings, model) for model in sorted(set(models) - {OFFLINE, INBOX, COMMAND})}
    servers: dict[tuple[str | None, str | None], list[str]] = {}
    for model, address in addresses.items():
        servers.setdefault((settings.model_urls.get(model), address.key_variable), []).append(model)

    sources: dict[str, Source] = {}
    if COMMAND in models:
        if not settings.model_command:
            raise InputError("The model `command` needs --model-command CMD, which a run never stores. Give it again.")
        keys = set(settings.model_keys.values())
        if settings.models - {OFFLINE, INBOX, COMMAND, *settings.model_urls, *settings.model_keys}:
            keys.add(KEY_VARIABLE)
        sources[COMMAND] = Command(
            settings.model_command,
            notify=notify,
            withheld=keys,
            max_reply_tokens=settings.max_reply_tokens,
            timeout=timeout,
            patient=COMMAND in answered,
        )
    async with contextlib.AsyncExitStack() as stack:
        for served in servers.values():
            from heurforge.llm.endpoint import Endpoint  # the SDK takes a second or more to load

            endpoint = Endpoint(
                addresses[served[0]],
                notify=notify,
                temperature=settings.temperature,
                max_reply_tokens=settings.max_reply_tokens,
                reasoning_effort=settings.reasoning_effort,
                extra_fields=settings.extra_fields,
                timeout=timeout,
                patient=any(model in answered for model in served),
            )
            stack.push_async_callback(endpoint.close)
            sources |= dict.fromkeys(served, endpoint)
        yield sources


def address_of(settings: Settings, model: str) -> Address:
    """A model with a URL of its own gets only the key that is named for it."""
    variable = settings.model_keys.get(model)
    if variable is not None and not (re.fullmatch(r"\w+", variable) and os.environ.get(variable)):
        raise InputError(  # without the value, which may be the key itself
            f"--model-key for {model} must name an environment variable that is set. Export the key, and give its name."
        )
    if model in settings.model_urls:
        return Address(settings.model_urls[model], variable, "--model-url")
    return Address(settings.base_url or None, variable or KEY_VARIABLE)
