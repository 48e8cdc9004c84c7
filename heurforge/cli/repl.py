"""The interactive chat: history, completion, and the run's events above the prompt as they happen."""

import asyncio
import contextlib
import signal
from collections import deque
from collections.abc import Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from heurforge.cli.client import Client
from heurforge.cli.progress import line
from heurforge.errors import HeurforgeError
from heurforge.text import printable

HISTORY = "chat.history"
POLL_SECONDS = 0.5
QUIT = ("/quit", "/exit", "quit", "exit")


class Words(Completer):
    def __init__(self, commands: list[str], agents: list[str], templates: list[str]) -> None:
        first = [*commands, QUIT[0], *(f"@{agent}" for agent in agents)]
        self._after = {(): first, ("/prompt",): agents, ("/template",): templates, ("/source",): ["best", "seed"]}

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        word = document.get_word_before_cursor(WORD=True)
        earlier = tuple(document.text_before_cursor.removesuffix(word).split())
        if earlier in self._after:
            yield from (Completion(name, -len(word)) for name in self._after[earlier] if name.startswith(word))
        elif earlier[0] in ("/submit", "/template"):
            yield from PathCompleter(expanduser=True).get_completions(Document(word), complete_event)


class Repl:
    def __init__(self, client: Client) -> None:
        self._client, self._console = client, Console(soft_wrap=True)
        self._replies, self._sending = deque[str](maxlen=20), asyncio.Lock()
        self._toolbar = ""

    async def run(self) -> None:
        session = PromptSession[str](
            "> ",
            history=FileHistory(self._client.store.folder / HISTORY),
            completer=Words(**await self._client.request("GET", "vocabulary")),
            bottom_toolbar=lambda: self._toolbar,
            refresh_interval=POLL_SECONDS,
            complete_while_typing=False,
        )
        last = max((event["id"] for event in await self._client.request("GET", "events?limit=1")), default=0)
        self._show(await self._client.send("/status"))
        self._show("Text guides all agents, and @AGENT text guides one. /help lists commands; Ctrl-D leaves.", "dim")
        with patch_stdout(raw=True), contextlib.suppress(EOFError):
            watcher = asyncio.create_task(self._watch(last))
            try:
                while (text := await _typed(session)).lower() not in QUIT:
                    if text:
                        await self._interruptible(text)
            finally:
                watcher.cancel()

    async def _interruptible(self, text: str) -> None:
        """Ctrl-C gives up on a slow reply, and not on the chat."""
        task = asyncio.create_task(self._send(text))
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, task.cancel)
        await asyncio.wait([task])
        if task.cancelled():
            self._show("Interrupted.", "dim")
        else:
            task.result()  # raises what the task raised

    async def _send(self, text: str) -> None:
        async with self._sending:
            try:
                self._replies.append(await self._client.send(text))
                self._show(self._replies[-1])
            except HeurforgeError as error:
                self._show(str(error), "red")

    async def _watch(self, last: int) -> None:
        while True:
            with contextlib.suppress(HeurforgeError):  # a daemon that is just stopping
                state = await self._client.request("GET", "status")
                counts = "  ".join(f"{state[name]:,} {name}" for name in ("evaluations", "accepted", "tokens"))
                self._toolbar = printable(f" {state['problem']}: {state['state']}  {counts}  model {state['model']}")
                events = await self._client.request("GET", f"events?after={last}")
                async with self._sending:
                    for event in events:
                        last = event["id"]
                        shown_as_reply = [text for text in self._replies if text.startswith(event["text"])]
                        if shown_as_reply:
                            self._replies.remove(shown_as_reply[0])
                        elif event["kind"] != "question":
                            self._console.print(line(event))
            await asyncio.sleep(POLL_SECONDS)

    def _show(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))


async def _typed(session: PromptSession[str]) -> str:
    try:
        return (await session.prompt_async()).strip()
    except KeyboardInterrupt:
        return ""
