"""Tries a model with one small request, and gives up at the first sign of trouble that a run would wait out."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from heurforge.llm.sources import open_sources
from heurforge.llm.types import Bill, EndpointError, Reply
from heurforge.settings import Settings

PROMPT = "Reply with the one word: ready"
SECONDS = 120


async def try_model(settings: Settings, model: str) -> tuple[Reply, list[str]]:
    """The reply, and what had to change in the request. Raises a `HeurforgeError` with the cause and the remedy."""
    notices: list[str] = []

    async def notify(text: str) -> None:
        notices.append(text)

    @contextlib.asynccontextmanager
    async def meter(prompt: str, reply_cap: int | None) -> AsyncIterator[Bill]:
        if not sources[model].available(model):
            raise EndpointError(
                f"{notices[-1].removesuffix(' Retrying until it is back.')} A run would wait for it. "
                "Try again later, or look at the server's log and your plan's limits."
            )
        yield Bill()

    seconds = settings.model_timeout or SECONDS
    async with open_sources(settings, [model], notify) as sources:
        try:
            async with asyncio.timeout(seconds):
                return await sources[model].ask(model, PROMPT, meter), notices
        except TimeoutError:
            waited = (
                f"{model} gave no reply in {seconds:g} s. Check that it runs, or allow longer with --model-timeout."
            )
            raise EndpointError(" ".join([waited, *notices[-1:]])) from None
