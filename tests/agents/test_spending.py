"""Budgets bind through changes of model and price, restarts, kills and replies that break off."""

import asyncio
import contextlib
import functools
import random
import shutil
import sqlite3
import threading

import pytest

from heurforge.agents.proposing.spending import LONGEST_REPLY, USUAL_REPLY, BudgetSpent, Spending
from heurforge.errors import InputError
from heurforge.llm.address import Address
from heurforge.llm.endpoint import Endpoint
from heurforge.llm.types import NoAnswer, Usage
from heurforge.settings import Settings, resolve
from heurforge.store.store import FILENAME, open_store
from tests.support.caller import QUICK
from tests.support.endpoint import Response, ScriptedEndpoint, delta, ending, error

PROMPT = "x" * 600


class Provider:
    """Counts every request that it starts work on, at the prices of that moment, however the request then ends."""

    def __init__(self, rng, longest):
        self.rng, self.longest, self.lock = rng, longest, threading.Lock()
        self.prices, self.counted = {}, []

    def __call__(self, request):
        with self.lock:
            fate = self.rng.choice(["whole", "whole", "whole", "cut", "busy"])
            if fate == "busy":
                return error(429, "Slow down")
            usage = Usage(self.rng.randint(120, 300), self.rng.randint(1, self.longest), self.rng.choice([0, 100]))
            self.counted.append((usage.tokens, usage.cost(self.prices[request["model"]])))
            events = [delta("half"), self.rng.random() / 50]
        if fate == "whole":
            events += ending((usage.tokens_in, usage.tokens_out), prompt_tokens_details={"cached_tokens": usage.cached})
        return Response(events=events)


async def ignore(text):
    pass


async def one_life(folder, settings, server, requests):
    """Asks, six at a time, until so many more requests have arrived; then leaves the folder as a kill would.

    Returns whether the budget ran out first.
    """

    async def ask_on():
        meter = functools.partial(spending.attempt, settings.model, 1)
        with contextlib.suppress(BudgetSpent):
            while True:
                with contextlib.suppress(NoAnswer):
                    await endpoint.ask(settings.model, PROMPT, meter)

    endpoint = Endpoint(Address(server.url), notify=ignore, max_reply_tokens=settings.max_reply_tokens, backoff=QUICK)
    server.script.prices, last = settings.prices, len(server.requests) + requests
    async with open_store(folder, create=True) as store:
        spending = Spending(store, settings)
        await spending.resume()
        askers = [asyncio.create_task(ask_on()) for _ in range(6)]
        while len(server.requests) < last and not all(asker.done() for asker in askers):
            await asyncio.sleep(0.002)
        spent = all(asker.done() and asker.result() is None for asker in askers)
        with server.script.lock:  # the provider counts nothing more from this life
            with sqlite3.connect(folder / FILENAME) as live, sqlite3.connect(folder.with_suffix(".killed")) as killed:
                live.backup(killed)
            live.close(), killed.close()
            provider, server.script = server.script, lambda request: error(429, "The client is dead")
        for asker in askers:
            asker.cancel()
        await asyncio.wait(askers)
    await endpoint.close()
    shutil.move(folder.with_suffix(".killed"), folder / FILENAME)
    server.script = provider
    return spent


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
async def test_spend_passes_a_cap_by_one_reply_at_most_and_is_never_undercounted(tmp_path, seed):
    rng, stored = random.Random(seed), None
    reply_cap = 500 if seed % 4 else None
    longest = reply_cap or USUAL_REPLY
    provider = Provider(random.Random(seed), longest)
    caps = {"max_tokens": 30 * longest if seed % 2 else 10**9, "max_cost": 1e9 if seed % 2 else 150 * longest / 1e6}
    (folder := tmp_path / "run").mkdir()
    for _ in range(100):
        model, price = rng.choice("abc"), [rng.uniform(1, 5), rng.uniform(1, 10), rng.random()][: rng.choice([2, 3])]
        given = {"model": model, "prices": {model: price}, "max_reply_tokens": reply_cap, **caps}
        settings = resolve(given, stored)
        stored = settings.stored()
        with ScriptedEndpoint(provider) as server:
            spent = await one_life(folder, settings, server, rng.randint(1, 12))
        async with open_store(folder, create=True) as store:
            recorded = await store.charges.by_model()
        tokens, cost = sum(used.tokens for used in recorded), sum(used.cost for used in recorded)
        assert sum(counted[0] for counted in provider.counted) <= tokens
        assert sum(counted[1] for counted in provider.counted) <= cost + 1e-12
        one_reply = Usage(301, longest)
        assert tokens < caps["max_tokens"] + one_reply.tokens and cost < caps["max_cost"] + one_reply.cost([5, 10])
        if spent:
            break
    assert spent and (tokens >= caps["max_tokens"] or cost >= caps["max_cost"])


@pytest.fixture
async def store(tmp_path):
    async with open_store(tmp_path, create=True) as store:
        yield store


async def test_a_charge_keeps_the_price_of_its_time_and_cached_tokens_have_their_own(store):
    usage = Usage(1_000_000, 1_000_000, cached=400_000)
    for price, total in [([10, 20, 1], 26.4), ([0, 0], 26.4), ([10, 20], 56.4)]:
        spending = Spending(store, Settings(model="m", prices={"m": price}))
        await spending.resume()
        await spending.add("m", usage)
        (used,) = await store.charges.by_model()
        assert used.cost == pytest.approx(total)
    assert used.tokens_cached == 1_200_000


async def test_a_cost_cap_needs_a_price_for_a_model_that_was_used_before(store):
    await Spending(store, Settings(model="old")).add("old", Usage(1_000_000, 0))
    settings = Settings(model="new", prices={"new": [1, 1]}, max_cost=2)
    with pytest.raises(InputError, match="--price old=IN,OUT"):
        await Spending(store, settings).resume()
    spending = Spending(store, resolve({"prices": {"old": [3, 3]}}, settings.stored()))
    await spending.resume()
    assert await spending.exhausted() == "--max-cost"


@pytest.mark.parametrize(
    ("reply_cap", "max_tokens", "at_once"),
    [(None, LONGEST_REPLY, 1), (None, 3 * LONGEST_REPLY, 3), (699, 4000, 4), (699, 4001, 5), (None, None, 6)],
)
async def test_as_many_go_at_once_as_the_cap_has_room_for(store, reply_cap, max_tokens, at_once):
    spending, inside, release = Spending(store, Settings(model="m", max_tokens=max_tokens)), [], asyncio.Event()

    async def ask():
        async with spending.attempt("m", 1, PROMPT, reply_cap) as bill:
            inside.append(bill)
            await release.wait()
            bill.usage = Usage(1, 1)

    asking = asyncio.gather(*(ask() for _ in range(6)))
    async with asyncio.timeout(60):
        while len(inside) < at_once:
            await asyncio.sleep(0.01)
    await asyncio.sleep(0.1)
    assert len(inside) == at_once and await spending.exhausted() is None
    release.set()
    await asking
    assert await store.charges.total() == (12, 0)
