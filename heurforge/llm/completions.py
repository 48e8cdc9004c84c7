"""Reads the body of an HTTP 200. The SDK does not validate it, and any field may be null, missing or an error."""

from dataclasses import replace
from typing import Any

from heurforge.llm.faults import Fault, Kind, fault_from
from heurforge.llm.types import MAX_TEXT, Reply, Usage, estimate_tokens, storable

MAX_COUNT = 100_000_000
BROKEN_OFF = ("content_filter", "error", "abort", "insufficient_system_resource")


def read_completion(body: Any, prompt_estimate: int, reply_cap: int | None) -> Reply | Fault:
    """`body` is a chat completion, or a response of the Responses API."""
    if field(body, "object") == "response":
        body = _as_completion(body)
    choice = first_choice(body)
    message, finish = field(choice, "message"), field(choice, "finish_reason")
    text = storable(text_of(field(message, "content")))
    cut = finish in ("length", "model_length")

    counted = _usage(field(body, "usage"))
    likely_out = reply_cap if cut and reply_cap else estimate_tokens(reasoning_of(message) + text)
    estimated = not (counted.tokens_in and counted.tokens_out)
    usage = Usage(counted.tokens_in or prompt_estimate, counted.tokens_out or likely_out, counted.cached, estimated)

    if error := field(body, "error") or field(choice, "error"):
        broke_off_uncounted = usage.tokens_out > 0 and not counted.tokens_out
        return _inner_fault(error, billed=None if broke_off_uncounted else usage)
    if finish in BROKEN_OFF or not (cut or text.strip()):
        why = text_of(field(message, "refusal")) or (finish if finish in BROKEN_OFF else "no content")
        return Fault(Kind.EMPTY, f"HTTP 200 without an answer: {why}", billed=usage)
    truncated = cut or len(text) > MAX_TEXT
    return Reply(text[:MAX_TEXT], usage.tokens_in, usage.tokens_out, estimated, truncated, usage.cached)


def field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def first_choice(body: Any) -> Any:
    choices = field(body, "choices")
    return choices[0] if isinstance(choices, list) and choices else None


def text_of(content: Any) -> str:
    parts = [field(part, "text") for part in content] if isinstance(content, list) else [content]
    return "".join(part for part in parts if isinstance(part, str))


def reasoning_of(message: Any) -> str:
    return text_of(field(message, "reasoning_content") or field(message, "reasoning"))


def _as_completion(response: dict[str, Any]) -> dict[str, Any]:
    output = response.get("output")
    items = output if isinstance(output, list) else []
    text = "".join(text_of(field(item, "content")) for item in items if field(item, "type") == "message")
    finish = "stop"
    if response.get("status") == "incomplete":
        filtered = field(response.get("incomplete_details"), "reason") == "content_filter"
        finish = "content_filter" if filtered else "length"
    elif response.get("status") != "completed":
        finish = "error"
    usage = response.get("usage")
    return {
        "choices": [{"message": {"content": text}, "finish_reason": finish}],
        "error": response.get("error"),
        "usage": {
            "prompt_tokens": field(usage, "input_tokens"),
            "completion_tokens": field(usage, "output_tokens"),
            "prompt_tokens_details": field(usage, "input_tokens_details"),
        },
    }


def _count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 < value < MAX_COUNT else 0


def _usage(usage: Any) -> Usage:
    """A count is 0 where it is unknown. Some servers count reasoning only in the total."""
    prompt, completion, total = (_count(field(usage, f"{name}_tokens")) for name in ("prompt", "completion", "total"))
    cached = field(field(usage, "prompt_tokens_details"), "cached_tokens") or field(usage, "prompt_cache_hit_tokens")
    return Usage(prompt, max(completion, total - prompt) if prompt else completion, min(_count(cached), prompt))


def _inner_fault(error: Any, billed: Usage | None) -> Fault:
    """A gateway that has already sent its 200 puts the real status in `code`."""
    code = field(error, "code")
    fault = fault_from(code if isinstance(code, int) and 400 <= code < 600 else 200, error, {})
    if fault.kind in (Kind.BUSY, Kind.REJECTED, Kind.FILTERED):
        return replace(fault, kind=Kind.EMPTY, billed=billed)
    return replace(fault, billed=billed)
