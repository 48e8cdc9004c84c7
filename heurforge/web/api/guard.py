"""Turns away requests from other sites, from other users of the machine, and of unbounded size."""

import re
import secrets
from dataclasses import dataclass

from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY = 1_000_000
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.I)
"""With any port, which an SSH tunnel may change."""


@dataclass
class Guard:
    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope["path"], Headers(scope=scope)):
            code, message = refusal
            await JSONResponse({"error": message}, code)(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not LOOPBACK.fullmatch(host):
            return 403, "The Host header must be 127.0.0.1 or localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Requests from other sites are refused."
        if path == "/":  # the empty page, which holds nothing of the run
            return None
        if not secrets.compare_digest(headers.get("authorization", "").encode(), f"Bearer {self.token}".encode()):
            return 401, "The token is missing or out of date. `heurforge dashboard --run DIR` prints a link with it."
        if "transfer-encoding" in headers:
            return 411, "Send the body with a Content-Length."
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return 413, f"A request may hold at most {MAX_BODY:,} bytes."
        return None
