"""Gets a prompt answered, by an endpoint or through the inbox. A reply is stored before it is used, and asked once."""

import asyncio
import functools
from typing import TYPE_CHECKING

from heurforge.agents.proposing.briefing import HISTORY, Brief, Briefing, Repair
from heurforge.agents.proposing.budget import Budget
from heurforge.llm.types import ContextOverflow, EndpointError, NoAnswer, estimate_tokens
from heurforge.settings import INBOX
from heurforge.store.prompts import Prompt

if TYPE_CHECKING:
    from heurforge.llm.endpoint import Endpoint

POLL_SECONDS = 0.2
MAX_SILENCES = 5


class ModelClient:
    def __init__(self, briefing: Briefing, budget: Budget, endpoint: "Endpoint | None") -> None:
        self._briefing, self._store, self._budget, self._endpoint = briefing, briefing.store, budget, endpoint
        self._silences = 0
        self._cuts: dict[str, int] = {}

    async def ask(self, candidate: int, attempt: int, brief: Brief, repair: Repair | None = None) -> Prompt:
        """Returns the answered prompt. Raises `BudgetSpent`, `NoAnswer`, or a fatal `EndpointError`."""
        model = self._briefing.settings.model_of(brief.agent)
        stored = next((p for p in await self._store.prompts.of(candidate) if p.attempt == attempt), None)
        if stored and stored.reply is not None:
            return stored
        while True:
            cut = self._cuts.get(brief.agent, 0)
            draft, _ = await self._briefing.prompt(brief, repair, cut)
            try:
                async with self._budget.request(model, estimate_tokens(draft)):
                    if not (stored and stored.model == model == INBOX):  # which someone may be answering
                        text, guidance = await self._briefing.prompt(brief, repair, cut)
                        stored = await self._store.prompts.create(
                            candidate, attempt, brief.agent, model, text, guidance
                        )
                    return await self._answered(stored)
            except ContextOverflow:
                if cut + 1 < len(HISTORY):
                    self._cuts[brief.agent] = cut + 1
                    await self._store.events.add("warning", f"The {brief.agent}'s prompt is too long: shortening it.")
                elif repair and repair.attempt:
                    repair = Repair(repair.status, repair.error[:500])
                else:
                    raise

    async def _answered(self, prompt: Prompt) -> Prompt:
        if prompt.reply is None and prompt.model == INBOX:
            await self._store.events.add("inbox", f"Prompt {prompt.id}, from the {prompt.agent}, waits in the inbox.")
        elif prompt.reply is None:
            await self._request(prompt)
        while (current := await self._store.prompts.get(prompt.id)) is None or current.reply is None:
            await asyncio.sleep(POLL_SECONDS)
        return current

    async def _request(self, prompt: Prompt) -> None:
        assert self._endpoint
        messages = [{"role": "user", "content": prompt.text}]
        try:
            spent = functools.partial(self._budget.charge, prompt.model)
            reply = await self._endpoint.ask(prompt.model, messages, spent=spent)
        except NoAnswer as error:
            self._silences += 1
            if self._silences >= MAX_SILENCES:
                raise EndpointError(f"{MAX_SILENCES} prompts in a row got no answer. The last: {error}") from None
            raise
        self._silences = 0
        await self._store.prompts.answer(prompt.id, reply)
