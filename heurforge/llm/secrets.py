"""Keeps keys and passwords out of replies and messages, which end up in the run's folder and in later prompts."""

import re
from collections.abc import Iterable
from urllib.parse import quote

HIDDEN = "[hidden]"
MAX_QUOTE = 300
LONG_SECRET = 12
"""A shorter one, such as the key `EMPTY` for a local server, may also be part of an ordinary word or of code."""


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        secrets = set(values) - {""}
        in_urls = {quote(secret, safe="", errors="replace") for secret in secrets}
        self._secrets = sorted(secrets | in_urls, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for secret in self._secrets:
            if len(secret) >= LONG_SECRET:
                text = text.replace(secret, HIDDEN)
        return text

    def quote(self, text: str) -> str:
        """A source's words as one short, printable line. Secrets go first, so that the cut cannot leave half of one."""
        text = self.hide(text)
        for secret in self._secrets:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)
        words = "".join(c if c.isprintable() else " " for c in text[: 4 * MAX_QUOTE]).split()
        line = " ".join(HIDDEN if "***" in word else word for word in words)  # a masked key still shows its ends
        return line if len(line) <= MAX_QUOTE else line[: MAX_QUOTE - 3] + "..."
