"""What every source of replies shares: which faults are waited out, which are tried again, and how often."""

import asyncio
import itertools
import math
import time
from abc import ABC, abstractmethod
from dataclasses import replace

from heurforge.llm.faults import Fault, Kind
from heurforge.llm.outage import Backoff, Notify, Outage
from heurforge.llm.secrets import Secrets
from heurforge.llm.types import EndpointError, Meter, NoAnswer, Reply, Usage, storable

ATTEMPTS = 3
BACKOFF = Backoff()
SILENCE_SECONDS = 1800
"""A model that hides its reasoning sends nothing until that is done, which can take a quarter of an hour."""


class Source(ABC):
    """Answers prompts, any number at once.

    With `patient`, a source that has never answered is waited for like one that went away, rather than taken for a
    mistake.
    """

    def __init__(self, secrets: Secrets, notify: Notify, backoff: Backoff, patient: bool) -> None:
        self._secrets, self._notify, self._backoff, self._patient = secrets, notify, backoff, patient
        self._outages: dict[str, Outage] = {}

    async def ask(self, model: str, prompt: str, meter: Meter) -> Reply:
        """Raises `NoAnswer` if this prompt gets none, and `EndpointError` if no prompt would."""
        attempts = 0
        while True:
            result = await self._outlast(model, storable(prompt), meter)
            if isinstance(result, Reply):
                return replace(result, text=self._secrets.hide(result.text))
            if result.kind is Kind.MODERATED:
                raise NoAnswer(f"The prompt for {model} was refused by moderation ({self._quote(result)}).")
            if result.kind not in (Kind.EMPTY, Kind.FILTERED, Kind.CUT):
                raise self._error(model, result)
            attempts += 1
            if attempts == ATTEMPTS:
                raise self._no_answer(f"{model} gave no answer in {ATTEMPTS} attempts ({self._quote(result)}).")
            if result.kind is Kind.CUT:
                await self._notify(f"A reply of {model} broke off ({self._quote(result)}). Asking again.")
                await self._wait_until_up(model)
            await asyncio.sleep(self._backoff.delay(attempts - 1))

    def available(self, model: str) -> bool:
        return not self._outage(model).ongoing

    @abstractmethod
    async def check(self, model: str) -> Usage:
        """Raises for a mistake that shows without asking for a reply. Returns what looking used, as a rule nothing."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def _attempt(self, model: str, prompt: str, meter: Meter) -> Reply | Fault: ...

    @abstractmethod
    async def _wait_until_up(self, model: str) -> None:
        """After an attempt broke off: waits at no cost if the whole source is down, so an outage uses up only one."""

    @abstractmethod
    def _error(self, model: str, fault: Fault) -> EndpointError: ...

    def _no_answer(self, message: str) -> Exception:
        return NoAnswer(message)

    def _quote(self, fault: Fault) -> str:
        return self._secrets.quote(fault.detail)

    def _outage(self, model: str) -> Outage:
        return self._outages.setdefault(model, Outage(model, self._notify, self._backoff))

    async def _outlast(self, model: str, prompt: str, meter: Meter) -> Reply | Fault:
        """Repeats an attempt for as long as it fails at no cost, in a way that waiting can change."""
        outage, ticket, give_up = self._outage(model), object(), math.inf
        failures = itertools.count()
        try:
            while True:
                await outage.admit()
                result = await self._attempt(model, prompt, meter)
                if isinstance(result, Fault) and result.kind in (Kind.BUSY, Kind.EMPTY):
                    outage.hold(result.retry_after)
                if isinstance(result, Fault) and result.kind is Kind.CUT:
                    return result
                if isinstance(result, Reply) or result.kind not in (Kind.UNREACHABLE, Kind.BUSY):
                    await outage.answered(ticket)
                    return result
                if result.kind is Kind.UNREACHABLE and not self._patient:
                    give_up = min(give_up, time.monotonic() + self._backoff.first_contact)
                    if time.monotonic() >= give_up:
                        return result
                else:
                    await outage.failed(ticket, self._quote(result))
                await asyncio.sleep(self._backoff.delay(next(failures)))
        finally:
            outage.leave(ticket)
