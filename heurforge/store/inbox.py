"""The prompts that wait for a person or a script. A claim keeps other answerers away from one for a while."""

import time
from collections.abc import Sequence

from heurforge.errors import InputError
from heurforge.llm.types import Usage, estimate_tokens
from heurforge.store.database import Database
from heurforge.store.prompts import Prompt, Prompts

WAITING = "reply IS NULL AND model = 'inbox' AND (SELECT status FROM candidates c WHERE c.id = candidate) = 'pending'"
OTHERS = "`heurforge inbox list` shows those that wait."


class Inbox:
    def __init__(self, database: Database) -> None:
        self._db, self._prompts = database, Prompts(database)

    async def waiting(self) -> list[Prompt]:
        """Oldest first, claimed or not."""
        return await self._prompts.select(f"{WAITING} ORDER BY id")

    async def find(self, id_: int) -> Prompt:
        """Raises with the reason if the prompt does not wait."""
        if found := await self._prompts.select(f"id = ? AND {WAITING}", id_):
            return found[0]
        raise await self._not_waiting(id_)

    async def claim(self, seconds: float) -> Prompt | None:
        """The oldest prompt that nobody has claimed. Of several callers at once, each gets another."""
        sql = f"UPDATE prompts SET claimed_until = ? WHERE id = ? AND claimed_until <= ? AND {WAITING}"
        for prompt in await self.waiting():
            now = time.time()
            if (await self._db.write(sql, now + seconds, prompt.id, now)).rows_changed:
                return await self._prompts.get(prompt.id)
        return None

    async def release(self, id_: int) -> None:
        await self.find(id_)
        await self._db.write("UPDATE prompts SET claimed_until = 0 WHERE id = ?", id_)

    async def answer(self, id_: int, text: str, price: Sequence[float] | None) -> None:
        """Stores a reply together with its charge. The first reply counts, whoever holds the claim."""
        prompt = await self.find(id_)
        usage = Usage(estimate_tokens(prompt.text), estimate_tokens(text))
        update = f"UPDATE prompts SET reply = ?, answered = ? WHERE id = ? AND {WAITING}"
        charge = (
            "INSERT INTO charges (model, candidate, tokens_in, tokens_out, cost, estimated) "
            "SELECT 'inbox', ?, ?, ?, ?, 1 WHERE changes()"
        )
        async with self._db.transaction() as tx:
            answered = tx.execute(update, text, time.time(), id_)
            tx.execute(charge, prompt.candidate, usage.tokens_in, usage.tokens_out, usage.cost(price))
        if not answered.rows_changed:
            raise await self._not_waiting(id_)

    async def _not_waiting(self, id_: int) -> InputError:
        prompt = await self._prompts.get(id_)
        last_id = await self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'prompts'") or 0
        if id_ > last_id:
            reason = "the run has no such prompt"
        elif prompt and prompt.model != "inbox":
            reason = f"it went to the model {prompt.model}"
        elif prompt and prompt.answered:
            reason = f"it was already answered {time.time() - prompt.answered:,.0f} s ago, and the first reply stands"
        else:
            reason = "it is too late, since the run withdrew it when a budget ran out or the model changed"
        return InputError(f"Prompt {id_} is not waiting for an answer: {reason}. {OTHERS}")
