import contextlib

from heurforge.llm.outage import Backoff
from heurforge.llm.types import Bill

QUICK = Backoff(first=0.002, longest=0.01, first_contact=0.05, instant=60)


class Caller:
    """A source of replies, with all that it notified and billed. A bill is None where only the server knows."""

    def __init__(self, source, where, **options):
        self.notices, self.bills, self.caps = [], [], []
        self.source = source(where, notify=self.notify, **{"backoff": QUICK, **options})

    async def notify(self, text):
        self.notices.append(text)

    @contextlib.asynccontextmanager
    async def meter(self, prompt, cap):
        self.caps.append(cap)
        bill = Bill()
        try:
            yield bill
        finally:
            if bill.usage is None:
                self.bills.append(None)
            elif bill.usage.tokens:
                self.bills.append((bill.usage.tokens_in, bill.usage.tokens_out))

    async def ask(self, prompt="thirty characters of a prompt.", model="m"):
        return await self.source.ask(model, prompt, self.meter)
