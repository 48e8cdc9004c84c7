"""Has a model answer a question from the run's records, within the run's budgets."""

import asyncio
import functools
import json
import re
from dataclasses import dataclass, field

from heurforge.agents.proposing.spending import BudgetSpent, Spending
from heurforge.daemon.lock import holder
from heurforge.daemon.status import status
from heurforge.errors import HeurforgeError, InputError
from heurforge.llm.sources import open_sources
from heurforge.prompts.render import fenced
from heurforge.settings import COMMAND, INBOX, OFFLINE, Settings
from heurforge.store.browsing import Browsing
from heurforge.store.candidates import ACCEPTED
from heurforge.store.store import Store
from heurforge.web.chat.explanations import diff_of, why
from heurforge.web.chat.previews import settings_of
from heurforge.web.chat.steering import checked

SECONDS = 180
ACCESS = {"base_url", "model_urls", "model_keys", "model_command", "extra_fields"}
ROLE = (
    "You answer a user's question about a run that evolves solvers for a combinatorial problem. Use only the records "
    "below, cite candidates by number, and say so if the records do not tell. Answer briefly, in plain text."
)


@dataclass
class Questions:
    store: Store
    access: Settings
    """How models are reached, which a run does not store. Its model, unless offline, replaces the run's own."""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def ask(self, question: str) -> str:
        question, settings = checked(question, "A question"), await settings_of(self.store)
        choices = (self.access.model, settings.model, *settings.other_models, *settings.agent_models.values())
        mute = {OFFLINE, INBOX} if self.access.model_command else {OFFLINE, INBOX, COMMAND}
        model = next((name for name in choices if name not in mute), None)
        if model is None:
            raise InputError(
                "Questions need a model, and this run has none to call: use `heurforge chat --model NAME "
                "--base-url URL`. /status and /why answer without one."
            )
        settings = settings.changed(model=model, **self.access.model_dump(include=ACCESS))  # refuses an unpriced model
        prompt = f"{ROLE}\n\n{await self._records(question)}\n\n# The question\n\n{question}\n"
        async with self._turn:
            answer = await self._request(settings, prompt)
        async with self.store.transaction() as tx:
            self.store.events.record(tx, "question", question)
            self.store.events.record(tx, "answer", answer)
        return answer

    async def _request(self, settings: Settings, prompt: str) -> str:
        model, warnings = settings.model, list[str]()

        async def notify(text: str) -> None:
            warnings.append(text)

        if holder(self.store.folder) is None:
            await self.store.charges.close_abandoned()
        meter = functools.partial(Spending(self.store, settings).attempt, model, None, seconds=SECONDS)
        try:
            async with open_sources(settings, [model], notify) as sources, asyncio.timeout(SECONDS):
                reply = await sources[model].ask(model, prompt, meter)
        except TimeoutError:
            raise HeurforgeError(" ".join([f"{model} gave no answer in {SECONDS} s.", *warnings[-1:]])) from None
        except BudgetSpent as spent:
            raise InputError(
                f"The run's {spent} has no room for a question. Raise it with `heurforge evolve`."
            ) from None
        answer = reply.text.strip()
        return f"{answer}\n(Cut off at the token limit.)" if reply.truncated else answer

    async def _records(self, question: str) -> str:
        """The status, standing guidance, notable candidates, and in full those that the question names by number."""
        store, browsing = self.store, Browsing(self.store.database)
        state = {key: value for key, value in (await status(store)).items() if key not in ("workers", "pid")}
        guidance = [f"{g['agent'] or 'all'}: {g['text']}" for g in await store.steering.guidance() if g["active"]]
        parts = ["# Status", json.dumps(state), "# Standing guidance", "\n".join(guidance) or "None."]
        parts += ["# Outcomes by agent", json.dumps(await browsing.tally()), "# The latest and the accepted candidates"]
        for id_ in sorted({*await browsing.latest(12), *await browsing.latest(8, ACCEPTED)}):
            parts.append((await why(store, id_))[:700])
        for id_ in list(dict.fromkeys(map(int, re.findall(r"\b[0-9]{1,9}\b", question))))[:3]:
            if candidate := await store.candidates.get(id_):
                changes = fenced((await diff_of(store, candidate))[:5000], "diff")
                parts += [f"# Candidate {id_}", (await why(store, id_))[:3000], changes]
        return "\n\n".join(parts)
