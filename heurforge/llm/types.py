"""What passes to and from a model. Importing this does not load the openai SDK."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from heurforge.errors import HeurforgeError

MAX_TEXT = 1_000_000
"""The most characters in a reply."""


@dataclass(frozen=True)
class Usage:
    tokens_in: int = 0
    tokens_out: int = 0
    cached: int = 0
    """Those of `tokens_in` that the server read from its cache."""
    estimated: bool = False

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out

    def cost(self, price: Sequence[float] | None) -> float | None:
        """`price` is money per million tokens: in, out and, if it differs from the first, cached."""
        if price is None:
            return None
        fresh, cached_price = self.tokens_in - self.cached, price[2] if len(price) > 2 else price[0]
        return (fresh * price[0] + self.tokens_out * price[1] + self.cached * cached_price) / 1e6


@dataclass
class Bill:
    """What one attempt used. The source fills it in."""

    usage: Usage | None = None
    """None if the attempt broke off, so that only the server knows."""
    received: int = 0
    """An estimate of the tokens that have arrived so far."""


Meter = Callable[[str, int | None], AbstractAsyncContextManager[Bill]]
"""Surrounds each attempt, given its prompt and the cap on its reply. It may hold the attempt back, or raise."""


@dataclass(frozen=True)
class Reply:
    text: str
    tokens_in: int
    tokens_out: int
    estimated: bool = False
    """The server left out a token count, so it comes from `estimate_tokens`."""
    truncated: bool = False
    """The text is a fragment, perhaps an empty one, and must not be evaluated."""
    cached: int = 0

    @property
    def usage(self) -> Usage:
        return Usage(self.tokens_in, self.tokens_out, self.cached, self.estimated)


class EndpointError(HeurforgeError):
    """Asking again cannot help. The run stops, and can be resumed."""


class ContextOverflow(EndpointError):
    """The prompt is too long for the model. A shorter one may fit."""


class NoAnswer(HeurforgeError):
    """The server is up, but gave nothing usable for this prompt in several attempts."""


class BadReply(HeurforgeError):
    """A reply holds no usable proposal. The message is addressed to the model, as a request to repair it."""


def estimate_tokens(text: str) -> int:
    """A token per three bytes of UTF-8, rounded up."""
    return (len(text.encode(errors="replace")) + 2) // 3


def storable(text: str) -> str:
    """Without the NULs and lone surrogates that JSON can carry, but UTF-8, SQLite and Python source cannot."""
    return text.encode(errors="replace").decode().replace("\0", "")
