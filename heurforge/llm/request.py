"""What a request to one model holds. It changes as the server says what it does not take."""

import math
import re
from collections.abc import Mapping
from typing import Any

from heurforge.errors import InputError
from heurforge.llm.faults import Fault, Kind

CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
OPTIONAL = (
    *CAPS,
    *("temperature", "reasoning_effort", "reasoning", "verbosity", "seed", "response_format"),
    *("top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty", "stream_options", "stream"),
)
"""Fields that a request can do without. Others, such as where a gateway may send the prompt, are never left out."""
RESERVED = ("model", "messages", "input", "n", *CAPS)


def wanted_fields(
    temperature: float | None, max_reply_tokens: int | None, reasoning_effort: str | None, extra: Mapping[str, Any]
) -> dict[str, Any]:
    if temperature is not None and not 0 <= temperature < math.inf:
        raise InputError(f"--temperature must be a finite number, 0 or more, not {temperature}.")
    if max_reply_tokens is not None and max_reply_tokens < 1:
        raise InputError(f"--max-reply-tokens must be 1 or more, not {max_reply_tokens}.")
    if reserved := [name for name in RESERVED if name in extra]:
        raise InputError(
            f"--extra-fields cannot set {', '.join(reserved)}: the budgets depend on it. "
            "Leave it out; --model and --max-reply-tokens set the model and the cap."
        )
    chosen = {"temperature": temperature, "max_tokens": max_reply_tokens, "reasoning_effort": reasoning_effort}
    fields = {"stream": True, "stream_options": {"include_usage": True}, **chosen, **extra}
    return {name: value for name, value in fields.items() if value is not None}


def reply_cap(body: Mapping[str, Any]) -> int | None:
    return next((body[name] for name in CAPS if name in body), None)


class RequestForm:
    def __init__(self, model: str, fields: Mapping[str, Any], *, responses_api: bool) -> None:
        self._model, self._fields, self._responses_api = model, dict(fields), False
        if responses_api:
            self._use_responses_api()

    def body(self, prompt: str) -> dict[str, Any]:
        fields = dict(self._fields)
        if not fields.get("stream"):
            fields.pop("stream_options", None)
        messages = [{"role": "user", "content": prompt}]
        return {"model": self._model, "input" if self._responses_api else "messages": messages, **fields}

    def empty_body(self) -> dict[str, Any]:
        """A request with no messages, which a server refuses without billing it."""
        if self._responses_api:
            return {"model": self._model, "input": [], "max_output_tokens": 1}
        return {"model": self._model, "messages": [], "max_tokens": 1}

    def adapt(self, sent: Mapping[str, Any], fault: Fault) -> str | None:
        """Mends what a rejection names, and says how: "" if a concurrent request already has, None if nothing can.

        The words leave `{reason}` for the server's own.
        """
        if fault.kind is Kind.OTHER_API and "messages" in sent:
            if self._responses_api:
                return ""
            self._use_responses_api()
            return "rejected chat completions ({reason}). Using the Responses API instead."
        named = [name for name in OPTIONAL if name in sent and re.search(rf"\b{name}\b", fault.detail, re.I)]
        if fault.kind not in (Kind.REJECTED, Kind.OTHER_API) or not named:
            return None
        name = named[0]
        if name not in self._fields:
            return ""
        value = self._fields.pop(name)
        if name == "max_tokens":
            self._fields["max_completion_tokens"] = value
            return "rejected max_tokens ({reason}). Sending max_completion_tokens instead."
        return f"rejected {name} ({{reason}}). Leaving it out."

    def _use_responses_api(self) -> None:
        fields, self._responses_api = self._fields, True
        fields.pop("stream_options", None)
        fields.setdefault("store", False)  # unlike chat completions, this API keeps what it is sent unless told not to
        for name in ("max_tokens", "max_completion_tokens"):
            if name in fields:
                fields["max_output_tokens"] = fields.pop(name)
        if "reasoning_effort" in fields:
            fields.setdefault("reasoning", {"effort": fields.pop("reasoning_effort")})
