"""Tells what a failed request calls for. Servers agree on little, so both the status and the wording count."""

import contextlib
import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from heurforge.llm.types import Usage

FREE = Usage()


class Kind(Enum):
    UNREACHABLE = auto()
    CUT = auto()
    """The model may have been at work when the connection broke, or when silence ran out the time."""
    BUSY = auto()
    EMPTY = auto()
    FILTERED = auto()
    MODERATED = auto()
    OVERFLOW = auto()
    OTHER_API = auto()
    KEY = auto()
    FORBIDDEN = auto()
    QUOTA = auto()
    NOT_FOUND = auto()
    REJECTED = auto()


@dataclass(frozen=True)
class Fault:
    kind: Kind
    detail: str
    """Holds the server's words as they came: show it only through `Secrets.quote`."""
    retry_after: float = 0
    billed: Usage | None = FREE
    """None if only the server knows."""
    status: int | None = None
    crowded: bool = False
    """Other requests to the same server may be the cause."""


NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|billing_(hard_limit|not_active)|credit balance|budget_exceeded"
    r"|spend_limit_(reached|exceeded)|reached your (\w+ ){0,2}API usage limits|\blimit: 0(?![\d.]*\d)",
    re.I,
)
IN_FLIGHT = re.compile(r"in.flight.(budget|requests)", re.I)
CROWDED = re.compile(
    r"context size has been exceeded|maximum pending requests|no slot available|concurren(t|cy) (request|limit)", re.I
)
BAD_KEY = re.compile(r"API.key.(not.valid|invalid)|pass a valid API key", re.I)
MODERATION = re.compile(r"requires moderation|input was flagged|request blocked:", re.I)
RESPONSES_ONLY = re.compile(r"v1/responses|responses API|not supported in the v1/chat/completions", re.I)
TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|maximum model length|(prompt|input)\b.{0,30} too long|request too large"
    r"|input token count.{0,30} exceeds|string_above_max_length",
    re.I,
)
FILTER = re.compile(r"content[_ ](filter|policy|management policy)|invalid_prompt", re.I)
NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|not a valid) model|model\b.{0,100} (not found|does not exist)", re.I
)
RETRY_IN = re.compile(r"(?:retry|try again) (?:in|after) (\d{1,6}(?:\.\d{1,12})?) ?(m?s)", re.I)


def fault_from(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    words = _words(body)
    wait = _retry_after(headers, words)
    detail = f"HTTP {status}: {words or 'no reason given'}"
    return Fault(_kind(status, words, wait), detail, wait, status=status, crowded=bool(CROWDED.search(words)))


def _kind(status: int, words: str, wait: float) -> Kind:
    if status == 402:  # OpenRouter sets credit aside for the requests in flight, and frees it when they end
        return Kind.BUSY if IN_FLIGHT.search(words) else Kind.QUOTA
    # Gemini words a per-minute limit as OpenAI words an empty account, but names a time to come back.
    if NO_CREDIT.search(words) or ("exceeded your current quota" in words and not wait):
        return Kind.QUOTA
    if status == 401 or BAD_KEY.search(words):
        return Kind.KEY
    if status == 403:
        return Kind.MODERATED if MODERATION.search(words) or FILTER.search(words) else Kind.FORBIDDEN
    if status in (400, 404) and RESPONSES_ONLY.search(words):
        return Kind.OTHER_API
    if status == 413 or TOO_LONG.search(words):  # also a 429 for one request that is above the limit per minute
        return Kind.OVERFLOW
    if status in (408, 409, 425, 429, 499) or (status >= 500 and status != 501):
        return Kind.BUSY
    if 300 <= status < 400 or status in (404, 405, 410, 501) or NO_MODEL.search(words):
        return Kind.NOT_FOUND
    return Kind.FILTERED if FILTER.search(words) else Kind.REJECTED


def _words(body: Any, depth: int = 0) -> str:
    """The explanation in an error body. Other fields are left out, since they may echo the prompt."""
    if isinstance(body, dict):
        fields = ("error", "message", "detail", "msg", "loc", "param", "code", "type", "metadata", "raw")
        body = [body.get(field) for field in (*fields, "reason", "details", "error_code", "error_type")]
    if isinstance(body, list) and depth < 6:
        return " | ".join(dict.fromkeys(filter(None, (_words(part, depth + 1) for part in body[:16]))))
    return body.strip() if isinstance(body, str) else ""


def _retry_after(headers: Mapping[str, str], words: str) -> float:
    """Seconds, from the first of: `retry-after-ms`, `Retry-After` as a number or a date, the message."""
    header, said = headers.get("retry-after", ""), RETRY_IN.search(words)
    readers: tuple[Callable[[], float], ...] = (
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(header),
        lambda: parsedate_to_datetime(header).timestamp() - time.time(),
    )
    for read in readers:
        with contextlib.suppress(ValueError, OverflowError):
            if 0 < (seconds := read()) < math.inf:
                return seconds
    if not said:
        return 0
    return float(said[1]) / 1000 if said[2].lower() == "ms" else float(said[1])
