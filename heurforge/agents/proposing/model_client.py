"""Gets a prompt answered, by a source or through the inbox. A reply is stored before it is used, and asked once."""

import asyncio
import functools
from collections import Counter
from collections.abc import Mapping

from heurforge.agents.proposing.briefing import HISTORY, Brief, Briefing, Repair
from heurforge.agents.proposing.budget import Budget
from heurforge.agents.proposing.sharing import Sharing
from heurforge.llm.source import Source
from heurforge.llm.types import ContextOverflow, EndpointError, NoAnswer
from heurforge.settings import INBOX
from heurforge.store.prompts import Prompt

POLL_SECONDS = 0.2
MAX_SILENCES = 5


class ModelClient:
    def __init__(self, briefing: Briefing, budget: Budget, sources: Mapping[str, Source] | None) -> None:
        """`sources` has one for each model but the inbox."""
        self._briefing, self._store, self._budget, self._sources = briefing, briefing.store, budget, sources or {}
        self._sharing = Sharing(briefing.store)
        self._silences: Counter[str] = Counter()
        self._cuts: Counter[tuple[str, str]] = Counter()

    async def ask(self, candidate: int, attempt: int, brief: Brief, repair: Repair | None = None) -> Prompt:
        """Returns the answered prompt. Raises `BudgetSpent`, `NoAnswer`, or a fatal `EndpointError`."""
        earlier = await self._store.prompts.of(candidate)
        stored = next((prompt for prompt in earlier if prompt.attempt == attempt), None)
        if stored and stored.reply is not None:
            return stored
        model = await self._model_for(brief.agent, earlier)
        while True:
            cut = self._cuts[model, brief.agent]
            try:
                async with self._budget.request():
                    if model == INBOX:
                        return await self._from_inbox(candidate, attempt, brief, repair, stored)
                    return await self._from_source(await self._create(candidate, attempt, brief, repair, model))
            except ContextOverflow:
                if cut + 1 < len(HISTORY):
                    self._cuts[model, brief.agent] = cut + 1
                    await self._store.events.add("warning", f"The {brief.agent}'s prompt is too long: shortening it.")
                elif repair and repair.attempt:
                    repair = Repair(repair.status, repair.error[:500])
                else:
                    raise

    async def _model_for(self, agent: str, earlier: list[Prompt]) -> str:
        """A candidate stays with its model. A new one avoids those that are down, if any is up."""
        models = self._briefing.settings.models_of(agent)
        if earlier and earlier[-1].model in models:
            return earlier[-1].model
        up = [model for model in models if model not in self._sources or self._sources[model].available(model)]
        return await self._sharing.choose(up or models)

    async def _create(self, candidate: int, attempt: int, brief: Brief, repair: Repair | None, model: str) -> Prompt:
        text, guidance = await self._briefing.prompt(brief, repair, self._cuts[model, brief.agent])
        return await self._store.prompts.create(candidate, attempt, brief.agent, model, text, guidance)

    async def _from_inbox(
        self, candidate: int, attempt: int, brief: Brief, repair: Repair | None, prompt: Prompt | None
    ) -> Prompt:
        """A `prompt` that already waits in the inbox stays as it is, since someone may be answering it."""
        draft, _ = await self._briefing.prompt(brief, repair, 0)
        async with self._budget.spending.inbox_prompt(candidate, draft):
            if prompt is None or prompt.model != INBOX:
                prompt = await self._create(candidate, attempt, brief, repair, INBOX)
            if prompt.reply is None:
                waits = f"Prompt {prompt.id}, from the {prompt.agent}, waits in the inbox."
                await self._store.events.add("inbox", waits)
            while (current := await self._store.prompts.get(prompt.id)) is None or current.reply is None:
                await asyncio.sleep(POLL_SECONDS)
            return current

    async def _from_source(self, prompt: Prompt) -> Prompt:
        if prompt.reply is not None:  # it was in the inbox, and was answered there just now
            return prompt
        model = prompt.model
        meter = functools.partial(self._budget.spending.attempt, model, prompt.candidate)
        try:
            reply = await self._sources[model].ask(model, prompt.text, meter)
        except NoAnswer as error:
            self._silences[model] += 1
            if self._silences[model] >= MAX_SILENCES:
                raise EndpointError(f"{MAX_SILENCES} prompts in a row got no answer. The last: {error}") from None
            raise
        self._silences[model] = 0
        await self._store.prompts.answer(prompt.id, reply)
        answered = await self._store.prompts.get(prompt.id)
        assert answered
        return answered
