"""The page, with its style and script inside it. Its policy lets nothing else run or load."""

import base64
import hashlib
from pathlib import Path
from string import Template
from typing import Any

from pydantic_core import to_json

ASSETS = Path(__file__).with_name("assets")
SCRIPTS = ("dom", "charts", "overview", "candidates", "library", "chat", "main")


def page(answers: dict[str, Any] | None = None) -> str:
    """With `answers`, by API path, the page is a report that needs no server."""
    style = (ASSETS / "style.css").read_text("utf-8")
    script = "\n".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    if answers is None:
        policy += "; connect-src 'self'"
    data = to_json(answers, inf_nan_mode="null").decode().replace("<", "\\u003c")
    shell = Template((ASSETS / "page.html").read_text("utf-8"))
    return shell.substitute(policy=policy, style=style, script=script, answers=data)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
