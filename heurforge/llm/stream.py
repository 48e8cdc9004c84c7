"""Puts a streamed reply together from its server-sent events, into the body that would have come without a stream."""

import json
from typing import Any

from heurforge.llm.completions import field, first_choice, reasoning_of, text_of
from heurforge.llm.types import MAX_TEXT, estimate_tokens

LAST_RESPONSE_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Stream:
    def __init__(self) -> None:
        self.characters = 0
        """Of answer and reasoning so far. What a gateway sends to keep the connection open adds none."""
        self.ended = False
        """Nothing more needs to be read."""
        self._unread = b""
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._finish: Any = None
        self._usage: Any = None
        self._error: Any = None
        self._response: Any = None

    @property
    def whole(self) -> bool:
        """The server has said that the reply is over, though its token counts may be still to come."""
        return self.ended or bool(self._finish)

    def tokens(self) -> int:
        return estimate_tokens("".join(self._reasoning + self._text))

    def feed(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            if self.ended:
                return
            name, _, value = line.decode(errors="replace").partition(":")
            if name == "data" and value.strip() == "[DONE]":
                self.ended = True
            elif name in ("data", "error") and value.strip():  # older builds of llama.cpp use the second
                self._read_event(name, value)
        if self.characters > MAX_TEXT or len(self._unread) > 10 * MAX_TEXT:
            self._finish, self.ended = "length", True

    def body(self) -> Any:
        message = {"content": "".join(self._text), "reasoning": "".join(self._reasoning)}
        choice = {"message": message, "finish_reason": self._finish}
        return self._response or {"choices": [choice], "usage": self._usage, "error": self._error}

    def _read_event(self, name: str, value: str) -> None:
        try:
            event = json.loads(value)
        except (ValueError, RecursionError):
            self._error, self.ended = "an event of the stream is not JSON, so a part of the reply is missing", True
            return
        kind, choice = field(event, "type"), first_choice(event)
        self._usage = field(event, "usage") or self._usage
        self._finish = field(choice, "finish_reason") or self._finish
        if error := field(event, "error") or field(choice, "error"):
            self._error, self.ended = error, True
        elif "error" in (name, kind):
            self._error, self.ended = event, True
        elif kind in LAST_RESPONSE_EVENTS:
            self._response, self.ended = field(event, "response"), True
        elif kind == "response.output_text.delta":
            self._add(self._text, text_of(field(event, "delta")))
        elif choice is None:
            self._add(self._reasoning, text_of(field(event, "delta")))
        else:
            self._add(self._text, text_of(field(field(choice, "delta"), "content")))
            self._add(self._reasoning, reasoning_of(field(choice, "delta")))

    def _add(self, parts: list[str], text: str) -> None:
        if text:
            parts.append(text)
            self.characters += len(text)
