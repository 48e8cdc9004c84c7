"""The budgets in tokens and money.

A request is sent only while what has been spent, plus the most that the requests ahead of it can come to, is below
both caps. So the last request to be sent is the only one that can pass a cap.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable

from heurforge.errors import InputError
from heurforge.llm.types import Bill, Usage, estimate_tokens
from heurforge.settings import INBOX, Settings
from heurforge.store.charges import Price
from heurforge.store.store import Store

LONGEST_REPLY = 128_000
"""The most tokens that a reply with no cap is taken to have."""
USUAL_REPLY = 8000
"""Stands for a reply with no cap that was never seen whole, unless the model has given a longer one."""
POLL_SECONDS = 1.0
STOPPING_SECONDS = 5.0


class BudgetSpent(Exception):
    pass


async def _never_paused() -> None:
    pass


class Spending:
    def __init__(self, store: Store, settings: Settings, gate: Callable[[], Awaitable[None]] = _never_paused) -> None:
        """`gate` waits while the run is paused."""
        self._charges, self._settings, self._gate = store.charges, settings, gate
        self._settled = asyncio.Event()

    async def resume(self) -> None:
        """Takes over from the daemon before. Raises if some earlier spend would be left out of `--max-cost`."""
        await self._charges.close_abandoned()
        await self._charges.price_unpriced(self._settings.prices)
        unpriced = [spend.model for spend in await self._charges.by_model() if spend.cost is None]
        if unpriced and self._settings.max_cost is not None:
            raise InputError(
                f"--max-cost cannot bind, because this run has used {unpriced[0]}, which has no known price. "
                f"Add --price {unpriced[0]}=IN,OUT (money per million tokens), or use --max-tokens."
            )

    async def exhausted(self, *, ahead_of: int = 0) -> str | None:
        """The flag of a cap that is reached; with `ahead_of`, also of one that the charges before it may reach."""
        max_tokens, max_cost = self._settings.max_tokens, self._settings.max_cost
        if max_tokens is None and max_cost is None:
            return None
        tokens, cost = await self._charges.total(ahead_of=ahead_of)
        if max_tokens is not None and tokens >= max_tokens:
            return "--max-tokens"
        return "--max-cost" if max_cost is not None and cost >= max_cost else None

    @contextlib.asynccontextmanager
    async def attempt(
        self, model: str, candidate: int | None, prompt: str, reply_cap: int | None, *, seconds: float = math.inf
    ) -> AsyncIterator[Bill]:
        """Surrounds one request. Raises `BudgetSpent` in place of letting it go.

        A caller other than the daemon gives the `seconds` after which it will have ended, even if it is killed.
        """
        price = self._settings.prices.get(model)
        most_in = len(prompt.encode()) // 2 + 1  # tokenizers put three or four bytes of code or prose in a token
        unseen_out = reply_cap or await self._usual_reply(model)
        async with self._turn(model, candidate, Usage(most_in, reply_cap or LONGEST_REPLY), seconds) as (id_, bill):
            await self._charges.update(id_, Usage(most_in, unseen_out, estimated=True), price, settled=False)
            bill.usage = None
            try:
                yield bill
            finally:
                if bill.usage is None:
                    bill.usage = Usage(most_in, reply_cap or max(unseen_out, bill.received), estimated=True)

    @contextlib.asynccontextmanager
    async def inbox_prompt(self, candidate: int, prompt: str) -> AsyncIterator[None]:
        """Keeps room while a prompt waits in the inbox. Nothing is charged until someone answers it."""
        likely = Usage(estimate_tokens(prompt), await self._usual_reply(INBOX))
        async with self._turn(INBOX, candidate, likely, math.inf):
            yield

    async def add(self, model: str, usage: Usage) -> None:
        """Charges what a request used that was expected to be free."""
        if usage.tokens:
            price = self._settings.prices.get(model)
            await self._charges.update(
                await self._charges.open(model, None, usage, price, 0), usage, price, settled=True
            )

    async def _usual_reply(self, model: str) -> int:
        return max(USUAL_REPLY, await self._charges.longest_reply(model))

    @contextlib.asynccontextmanager
    async def _turn(
        self, model: str, candidate: int | None, most: Usage, seconds: float
    ) -> AsyncIterator[tuple[int, Bill]]:
        """Opens a charge, waits until the caps have room for it, and settles it from the bill."""
        price, bill = self._settings.prices.get(model), Bill(Usage())
        id_ = await self._charges.open(model, candidate, most, price, seconds)
        try:
            await self._wait_for_room(id_)
            await self._gate()
            yield id_, bill
        finally:
            assert bill.usage is not None
            await self._settle(id_, bill.usage, price)

    async def _settle(self, id_: int, usage: Usage, price: Price) -> None:
        """A run that is stopping does not wait for a full disk. The charge then stands as after a crash."""
        task = asyncio.current_task()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(STOPPING_SECONDS if task and task.cancelling() else None):
                await self._charges.update(id_, usage, price, settled=True)
        self._settled.set()
        self._settled = asyncio.Event()

    async def _wait_for_room(self, id_: int) -> None:
        while True:
            settled = self._settled
            if not await self.exhausted(ahead_of=id_):
                return
            if flag := await self.exhausted():
                raise BudgetSpent(flag)
            with contextlib.suppress(TimeoutError):  # another process may settle a charge too
                async with asyncio.timeout(POLL_SECONDS):
                    await settled.wait()
