"""An OpenAI-compatible server as a source of replies."""

import asyncio
import itertools
import time
from collections.abc import Mapping
from typing import Any

from heurforge.llm.address import Address
from heurforge.llm.concurrency import Concurrency, Flight, until_silent
from heurforge.llm.connection import CONNECT_SECONDS, Connection
from heurforge.llm.faults import FREE, Fault, Kind
from heurforge.llm.outage import Backoff, Notify
from heurforge.llm.request import RequestForm, reply_cap, wanted_fields
from heurforge.llm.source import BACKOFF, SILENCE_SECONDS, Source
from heurforge.llm.stream import Stream
from heurforge.llm.types import Bill, ContextOverflow, EndpointError, Meter, Reply, Usage, estimate_tokens

LARGER_CONTEXT = (
    "Use a model with a larger context, raise the server's "
    "(llama.cpp: -c, vLLM: --max-model-len, Ollama: OLLAMA_CONTEXT_LENGTH), or lower --max-reply-tokens."
)
FATAL = {
    Kind.KEY: ("did not accept the key", "Set {key} to a key for this server."),
    Kind.FORBIDDEN: ("denied access", "Check that the key in {key} may use this model."),
    Kind.QUOTA: ("has no quota or credit left", "Add credit or raise the limit, then run the same command."),
    Kind.NOT_FOUND: ("knows no such model or path", "Check the model's name, and {url}, which often ends in /v1."),
    Kind.UNREACHABLE: ("cannot be reached", "Check {url}, and that the server is running."),
    Kind.OVERFLOW: ("found the prompt too long", LARGER_CONTEXT),
    Kind.REJECTED: ("rejected the request", "Check that the model writes text, and any --extra-fields."),
    Kind.OTHER_API: ("rejected the request", "Check that the model serves chat completions or the Responses API."),
}
REFUSALS = (Kind.KEY, Kind.FORBIDDEN, Kind.QUOTA, Kind.NOT_FOUND)
GATEWAY_FAULTS = (502, 503, 504)
SMALL_CONTEXTS = (2048, 4096, 8192)


class Endpoint(Source):
    """One server, for any number of models. `timeout` is the longest silence within an attempt, in seconds."""

    def __init__(
        self,
        address: Address,
        *,
        notify: Notify,
        temperature: float | None = None,
        max_reply_tokens: int | None = None,
        reasoning_effort: str | None = None,
        extra_fields: Mapping[str, Any] | None = None,
        timeout: float = SILENCE_SECONDS,
        patient: bool = False,
        backoff: Backoff = BACKOFF,
    ) -> None:
        super().__init__(address.secrets, notify, backoff, patient)
        self._address, self._timeout = address, timeout
        self._fields = wanted_fields(temperature, max_reply_tokens, reasoning_effort, extra_fields or {})
        self._forms: dict[str, RequestForm] = {}
        self._cut_prompts: set[str] = set()
        self._probes_tell = True
        self._concurrency = Concurrency()
        self._connection = Connection(address, backoff.instant)

    async def check(self, model: str) -> Usage:
        """Finds a wrong key, model or URL before any work is done, by a request with no messages, which is free.

        A server refuses that as invalid only once it has let the caller in. Any unclear answer passes.
        """
        give_up, failures = time.monotonic() + self._backoff.first_contact, itertools.count()
        while True:
            result = await self._probe(model)
            if isinstance(result, Reply):
                return result.usage
            unreachable = result.kind is Kind.UNREACHABLE and not self._patient
            if result.kind in REFUSALS or (unreachable and time.monotonic() >= give_up):
                raise self._error(model, result)
            if not unreachable:
                self._probes_tell = not _is_down(result)
                return FREE
            await asyncio.sleep(self._backoff.delay(next(failures)))

    async def close(self) -> None:
        await self._connection.close()

    async def _attempt(self, model: str, prompt: str, meter: Meter) -> Reply | Fault:
        """Goes again at once if the request can be mended, or if it failed for the sake of others in flight."""
        form, size = self._form(model), estimate_tokens(prompt)
        while True:
            async with self._concurrency.turn() as flight:
                body = form.body(prompt)
                async with meter(prompt, reply_cap(body)) as bill:
                    result = await self._send(body, size, flight, bill, self._timeout)
                if isinstance(result, Reply):
                    self._concurrency.answered(flight)
                    await self._notice_cut_prompt(model, size, result)
                    return result
                cut_in_queue = result.kind is Kind.CUT and flight.queued and not flight.begun
                if cut_in_queue or (result.crowded and flight.most_at_once > 1):
                    await self._send_fewer(flight, result)
                    continue
            change = form.adapt(body, result)
            if change is None:
                return result
            if change:
                await self._notify(f"{model} {change.format(reason=self._quote(result))}")

    async def _send(self, body: dict[str, Any], size: int, flight: Flight, bill: Bill, silence: float) -> Reply | Fault:
        stream = Stream()
        try:
            async with until_silent(flight, silence):
                result = await self._connection.send(body, size, stream, lambda: self._concurrency.progress(flight))
        except TimeoutError:
            result = Fault(Kind.CUT, f"silent for {silence:g} s; --model-timeout allows longer", billed=None)
        finally:
            bill.received = stream.tokens()
        bill.usage = result.usage if isinstance(result, Reply) else result.billed
        if isinstance(result, Reply) or result.kind is not Kind.UNREACHABLE:
            self._patient = True
        return result

    async def _probe(self, model: str) -> Reply | Fault:
        result = await self._send(self._form(model).empty_body(), 0, Flight(), Bill(), 2 * CONNECT_SECONDS)
        if isinstance(result, Reply):  # as from llama.cpp, where a probe is not free, and waits in the queue
            self._probes_tell = False
        return result

    async def _wait_until_up(self, model: str) -> None:
        outage, ticket, began = self._outage(model), object(), time.monotonic()
        failures = itertools.count()
        try:
            while self._probes_tell and self._concurrency.last_progress < began:
                result = await self._probe(model)
                if isinstance(result, Reply) or not _is_down(result):
                    return
                await outage.failed(ticket, self._quote(result))
                await asyncio.sleep(self._backoff.delay(next(failures)))
        finally:
            outage.leave(ticket)

    async def _send_fewer(self, flight: Flight, fault: Fault) -> None:
        if self._concurrency.reduce(flight):
            await self._notify(
                f"{self._address.url} does not bear {flight.most_at_once} requests at once ({self._quote(fault)}). "
                f"Sending {self._concurrency.limit} at a time."
            )

    def _form(self, model: str) -> RequestForm:
        if model not in self._forms:
            self._forms[model] = RequestForm(model, self._fields, responses_api=self._address.responses_api)
        return self._forms[model]

    def _error(self, model: str, fault: Fault) -> EndpointError:
        what, remedy = FATAL[fault.kind]
        key = self._address.key_variable or f"a variable named by --model-key {model}=VARIABLE"
        remedy = remedy.format(key=key, url=self._address.flag)
        error = ContextOverflow if fault.kind is Kind.OVERFLOW else EndpointError
        return error(f"{self._address.url} {what} for {model} ({self._quote(fault)}). {remedy}")

    async def _notice_cut_prompt(self, model: str, size: int, reply: Reply) -> None:
        """Ollama cuts a long prompt without an error. The signs are a count far below the prompt's size, or one
        somewhat below it that just fills a usual context.
        """
        fills_context = any(abs(reply.tokens_in - context) <= 4 for context in SMALL_CONTEXTS)
        least_share = 0.8 if fills_context else 0.5
        if size > 2500 and reply.tokens_in < least_share * size and model not in self._cut_prompts:
            self._cut_prompts.add(model)
            await self._notify(
                f"{model} counted {reply.tokens_in:,} tokens in a prompt of about {size:,}, "
                f"so the server may be cutting prompts short. {LARGER_CONTEXT}"
            )


def _is_down(probed: Fault) -> bool:
    return probed.kind in (Kind.UNREACHABLE, Kind.CUT) or probed.status in GATEWAY_FAULTS
