"""Has a model answer a question from the run's records, within the run's budgets."""

import asyncio
import json
import re
from dataclasses import dataclass, field

from heurforge.agents.proposing.budget import cost_of, tokens_of
from heurforge.daemon.status import status
from heurforge.errors import HeurforgeError, InputError
from heurforge.llm.types import estimate_tokens, storable
from heurforge.prompts.render import fenced
from heurforge.settings import INBOX, OFFLINE, Settings
from heurforge.store.browsing import Browsing
from heurforge.store.candidates import ACCEPTED
from heurforge.store.store import Store
from heurforge.web.chat.explanations import diff_of, why
from heurforge.web.chat.previews import settings_of
from heurforge.web.chat.steering import checked

SECONDS = 180
ROLE = (
    "You answer a user's question about a run that evolves solvers for a combinatorial problem. Use only the records "
    "below, cite candidates by number, and say so if the records do not tell. Answer briefly, in plain text."
)


@dataclass
class Questions:
    store: Store
    base_url: str | None
    model: str | None
    """In place of the run's own."""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def ask(self, question: str) -> str:
        question, settings = checked(question, "A question"), await settings_of(self.store)
        choices = (self.model, settings.model, *settings.agent_models.values())
        model = next((name for name in choices if name and name not in (OFFLINE, INBOX)), None)
        if model is None:
            raise InputError(
                "Questions need a model, and this run has none to call: use `heurforge chat --model NAME "
                "--base-url URL`. /status and /why answer without one."
            )
        settings = settings.changed(model=model)  # which refuses a model whose cost could not be counted
        prompt = f"{ROLE}\n\n{await self._records(question)}\n\n# The question\n\n{question}\n"
        async with self._turn:
            await self._afford(settings, estimate_tokens(prompt))
            answer = await self._request(settings, prompt)
        async with self.store.transaction() as tx:
            self.store.events.record(tx, "question", question)
            self.store.events.record(tx, "answer", answer)
        return answer

    async def _request(self, settings: Settings, prompt: str) -> str:
        from heurforge.llm.endpoint import Endpoint

        store, model, warnings = self.store, settings.model, list[str]()

        async def notify(text: str) -> None:
            warnings.append(text)

        async def spent(tokens_in: int, tokens_out: int) -> None:
            await store.prompts.charge(model, tokens_in, tokens_out)
            await self._afford(settings, estimate_tokens(prompt))

        endpoint = Endpoint(self.base_url, notify=notify, max_reply_tokens=settings.max_reply_tokens)
        try:
            async with asyncio.timeout(SECONDS):
                reply = await endpoint.ask(model, [{"role": "user", "content": prompt}], spent=spent)
        except TimeoutError:
            raise HeurforgeError(" ".join([f"{model} gave no answer in {SECONDS} s.", *warnings[-1:]])) from None
        finally:
            await endpoint.close()
        await store.prompts.charge(model, reply.tokens_in, reply.tokens_out, estimated=reply.estimated)
        answer = storable(reply.text).strip()
        return f"{answer}\n(Cut off at the token limit.)" if reply.truncated else answer

    async def _afford(self, settings: Settings, tokens_in: int) -> None:
        spend = [*await self.store.prompts.spend(), {"model": settings.model, "tokens_in": tokens_in, "tokens_out": 0}]
        budgets = {
            "--max-tokens": (tokens_of(spend), settings.max_tokens),
            "--max-cost": (cost_of(spend, settings.prices) or 0.0, settings.max_cost),
        }
        for flag, (used, limit) in budgets.items():
            if limit is not None and used >= limit:
                raise InputError(f"The run's {flag} has no room for a question. Raise it with `heurforge evolve`.")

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
