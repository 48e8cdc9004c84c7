"""Where the endpoint is and how to sign in to it."""

import base64
import os
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from heurforge.errors import InputError
from heurforge.llm.secrets import Secrets

KEY_VARIABLE = "OPENAI_API_KEY"


class Address:
    """`url` is safe to show. The SDK would append its path to a query, so `query` is kept apart."""

    def __init__(self, base_url: str | None, key_variable: str | None = KEY_VARIABLE, flag: str = "--base-url") -> None:
        """The key is in the environment variable `key_variable`. `flag` is how the user gave the URL."""
        self.key_variable, self.flag = key_variable, flag
        given = (os.environ.get("OPENAI_BASE_URL", "") if base_url is None else base_url).strip()
        if not given:
            raise InputError(
                "A model needs an endpoint: pass --base-url or set OPENAI_BASE_URL, "
                "such as http://127.0.0.1:8080/v1 or https://api.openai.com/v1."
            )
        try:
            parts = urlsplit(given)
            valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not re.fullmatch(r"[!-~]+", given) or "@" in parts.fragment:
            raise InputError(f"{flag} must be an http or https URL in ASCII, such as http://127.0.0.1:8080/v1.")
        self.key = os.environ.get(key_variable, "").strip() if key_variable else ""
        if not re.fullmatch(r"[ -~]*", self.key):
            raise InputError(f"{key_variable} holds a line break or a character outside ASCII. Copy the key again.")

        path = parts.path.rstrip("/")
        self.responses_api = path.endswith("/responses")
        path = path.removesuffix("/chat/completions").removesuffix("/responses")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        self.query = dict(parse_qsl(parts.query))
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        login = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.headers = {"Authorization": f"Basic {login}"} if login else {}

        self.secrets = Secrets([self.key, user, password, login, *self.query.values()])
