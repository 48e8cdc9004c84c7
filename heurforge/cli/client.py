"""Chat's API client. It calls the run's server if there is one, and else the same application in this process."""

import contextlib
import json
import shlex
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from heurforge.daemon.api.address import Address, find
from heurforge.errors import HeurforgeError, InputError
from heurforge.llm.types import storable
from heurforge.store.store import Store, open_store

MAX_FILE = 200_000
TIMEOUT = httpx.Timeout(240, connect=5)
IN_PROCESS = Address(0, "unused")


@dataclass
class Client:
    store: Store
    base_url: str | None
    model: str | None
    _remote: httpx.AsyncClient
    _local: httpx.AsyncClient | None = None

    async def send(self, line: str) -> str:
        """The reply to a line of chat. Files that it names are read here, and never by the server."""
        line = storable(line)
        command = next(iter(line.lower().split()), "")
        arguments = _words(line)[1:] if command in ("/submit", "/template") else []
        if command == "/submit":
            answer = await self.request("POST", "solvers", _submission(arguments))
        elif command == "/template" and len(arguments) > 2:
            raise InputError("Write `/template NAME FILE`, with quotes around a path that has spaces.")
        elif command == "/template" and len(arguments) == 2 and arguments[1] != "reset":
            name, file = arguments
            answer = await self.request("PUT", f"templates/{quote(name, safe='')}", {"text": _read(file)})
        else:
            answer = await self.request("POST", "chat", {"text": line})
        return str(answer["reply"])

    async def request(self, method: str, path: str, body: Any = None) -> Any:
        """Looks for the server each time, since a daemon may start or stop during a chat."""
        address = None if self.base_url or self.model else find(self.store.folder)
        http, address = (self._remote, address) if address else (self._in_process(), IN_PROCESS)
        headers = {"Authorization": f"Bearer {address.token}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body)
        try:
            response = await http.request(method, f"{address.url}/api/{path}", content=content, headers=headers)
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            raise HeurforgeError(f"The run's server did not answer ({cause}). Try again.") from None
        if response.is_error:
            raise HeurforgeError(response.json()["error"])
        return response.json()

    def _in_process(self) -> httpx.AsyncClient:
        if self._local is None:
            from heurforge.settings import OFFLINE, Settings
            from heurforge.web.api.app import create_app

            app = create_app(
                self.store, IN_PROCESS.token, Settings(base_url=self.base_url, model=self.model or OFFLINE)
            )
            self._local = httpx.AsyncClient(transport=httpx.ASGITransport(app), trust_env=False)
        return self._local


@contextlib.asynccontextmanager
async def connect(folder: Path, base_url: str | None = None, model: str | None = None) -> AsyncIterator[Client]:
    limits = httpx.Limits(max_keepalive_connections=0)
    async with open_store(folder) as store, httpx.AsyncClient(trust_env=False, timeout=TIMEOUT, limits=limits) as http:
        yield Client(store, base_url, model, http)


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"{error}. Put quotes around a path that has spaces or apostrophes.") from None


def _submission(files: list[str]) -> dict[str, Any]:
    halves = {Path(file).suffix.lower(): file for file in files}
    if not files or len(halves) < len(files) or halves.keys() - {".py", ".json"}:
        raise InputError("/submit takes a mechanism (.py), a schedule (.json), or one of each.")
    body: dict[str, Any] = {"idea": f"Handed in as {' and '.join(Path(file).name for file in files)}."}
    if file := halves.get(".py", ""):
        body["mechanism"] = _read(file)
    if file := halves.get(".json", ""):
        try:
            body["schedule"] = json.loads(_read(file))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not JSON: {error}.") from None
        if not isinstance(body["schedule"], dict):
            raise InputError(f"{file}: a schedule is a JSON object. /source shows one.")
    return body


def _read(file: str) -> str:
    try:
        path = Path(file).expanduser()
        if not path.is_file() or not 0 < path.stat().st_size <= MAX_FILE:
            raise InputError(f"{file} must be an existing file of 1 to {MAX_FILE:,} bytes.")
        text = path.read_text("utf-8-sig")
    except (OSError, RuntimeError) as error:
        raise InputError(f"{file} cannot be read: {error}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    return text
