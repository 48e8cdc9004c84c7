"""What each request to a model used and cost. A charge is written before its request is sent, so no crash loses one.

While a charge is open, its tokens and cost are what stands if the request is never heard of again, and `most_tokens`
and `most_cost` are the most that it can come to. It is open until it is settled, or until the time `open_until`.
"""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from heurforge.llm.types import Usage
from heurforge.store.database import Database

Price = Sequence[float] | None


@dataclass(frozen=True)
class Spend:
    """One model's total. `cost` is None if some of it has no price."""

    model: str
    tokens_in: int
    tokens_out: int
    tokens_cached: int
    estimated: int
    cost: float | None

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out


class Charges:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def open(self, model: str, candidate: int | None, most: Usage, price: Price, seconds: float) -> int:
        """Opens a charge of nothing, for so many seconds at most. Returns its id."""
        sql = "INSERT INTO charges (model, candidate, most_tokens, most_cost, open_until) VALUES (?, ?, ?, ?, ?)"
        written = await self._db.write(sql, model, candidate, most.tokens, most.cost(price), time.time() + seconds)
        return written.inserted_id

    async def update(self, id_: int, usage: Usage, price: Price, *, settled: bool) -> None:
        if settled and not usage.tokens:
            await self._db.write("DELETE FROM charges WHERE id = ?", id_)
            return
        sql = (
            "UPDATE charges SET tokens_in = ?, tokens_out = ?, tokens_cached = ?, estimated = ?, cost = ?, "
            "open_until = CASE WHEN ? THEN 0 ELSE open_until END WHERE id = ?"
        )
        counts = (usage.tokens_in, usage.tokens_out, usage.cached, usage.estimated)
        await self._db.write(sql, *counts, usage.cost(price), settled, id_)

    async def close_abandoned(self) -> None:
        """Lets the charges stand that a daemon, now dead, left open."""
        await self._db.write("UPDATE charges SET open_until = 0 WHERE open_until = ?", math.inf)

    async def price_unpriced(self, prices: Mapping[str, Sequence[float]]) -> None:
        """A charge that has a cost keeps it."""
        rows = await self._db.read("SELECT * FROM charges WHERE cost IS NULL AND tokens_in + tokens_out > 0")
        async with self._db.transaction() as tx:
            for row in rows:
                if row["model"] in prices:
                    cost = Usage(row["tokens_in"], row["tokens_out"], row["tokens_cached"]).cost(prices[row["model"]])
                    tx.execute("UPDATE charges SET cost = ? WHERE id = ?", cost, row["id"])

    async def total(self, *, ahead_of: int = 0) -> tuple[int, float]:
        """The tokens and cost of the closed charges, plus the most that the open ones before `ahead_of` can add."""
        (row,) = await self._db.read(
            "SELECT total(CASE WHEN open THEN most_tokens ELSE tokens_in + tokens_out END) AS tokens, "
            "total(CASE WHEN open THEN most_cost ELSE cost END) AS cost "
            "FROM (SELECT *, open_until > ? AS open FROM charges) WHERE NOT open OR id < ?",
            time.time(),
            ahead_of,
        )
        return int(row["tokens"]), row["cost"]

    async def by_model(self, *, open_too: bool = True) -> list[Spend]:
        rows = await self._db.read(
            "SELECT model, sum(tokens_in) AS tokens_in, sum(tokens_out) AS tokens_out, "
            "sum(tokens_cached) AS tokens_cached, max(estimated) AS estimated, "
            "CASE WHEN count(cost) = count(*) THEN total(cost) END AS cost "
            "FROM charges WHERE tokens_in + tokens_out > 0 AND (? OR open_until <= ?) GROUP BY model ORDER BY model",
            open_too,
            time.time(),
        )
        return [Spend(**row) for row in rows]

    async def longest_reply(self, model: str) -> int:
        """In tokens, among those recorded for a candidate."""
        sql = "SELECT coalesce(max(tokens_out), 0) FROM charges WHERE model = ? AND candidate IS NOT NULL"
        return int(await self._db.value(sql, model))
