"""heurforge inbox"""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from heurforge.cli.common import Json, Run, emit, run_async, say, warn
from heurforge.errors import InputError

if TYPE_CHECKING:
    from heurforge.store.prompts import Prompt
    from heurforge.store.store import Store

T = TypeVar("T")
MAX_REPLY = 1_000_000
EMPTY = 3
app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Answer the prompts of a run with --model inbox.")
Id = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="The prompt's number.")]


@app.command("next")
def next_(
    run: Run,
    claim: Annotated[bool, typer.Option("--claim", help="Keep other answerers away from it.")] = False,
    minutes: Annotated[int, typer.Option(min=1, max=10**6, help="How long a claim lasts.")] = 30,
    json: Json = False,
) -> None:
    """Print the oldest waiting prompt that is not claimed. Exits with 3 if there is none."""

    async def take(store: "Store") -> "Prompt | None":
        if claim:
            return await store.inbox.claim(60 * minutes)
        return next((prompt for prompt in await store.inbox.waiting() if not prompt.claimed), None)

    if prompt := _with_store(run, take):
        _show(prompt, run, json)
        return
    claimed = sum(prompt.claimed for prompt in _with_store(run, lambda store: store.inbox.waiting()))
    warn(
        f"No prompt is waiting, apart from {claimed} that others have claimed." if claimed else "No prompt is waiting."
    )
    raise typer.Exit(EMPTY)


@app.command("list")
def list_(run: Run, json: Json = False) -> None:
    """List the waiting prompts, claimed or not."""
    prompts = _with_store(run, lambda store: store.inbox.waiting())
    if json:
        emit([_header(prompt) for prompt in prompts])
    else:
        lines = [f"{prompt.id} {prompt.agent}{' (claimed)' if prompt.claimed else ''}" for prompt in prompts]
        say("\n".join(lines) or "No prompt is waiting.")


@app.command()
def show(number: Id, run: Run, json: Json = False) -> None:
    """Print one waiting prompt."""
    _show(_with_store(run, lambda store: store.inbox.find(number)), run, json)


@app.command()
def answer(
    number: Id, file: Annotated[Path, typer.Argument(help="The reply, or - for standard input.")], run: Run
) -> None:
    """Store the reply to a prompt. The daemon need not be running."""
    _with_store(run, lambda store: store.inbox.find(number))  # before a person types a reply in vain
    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
        raw = source.read(MAX_REPLY + 1)
    if len(raw) > MAX_REPLY or not raw.strip():
        raise InputError(f"{file}: a reply must hold some text, and at most {MAX_REPLY:,} bytes.")
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None

    async def save(store: "Store") -> None:
        await store.inbox.answer(number, text, (await store.get("settings"))["prices"].get("inbox"))

    _with_store(run, save)
    say(f"Stored the reply to prompt {number}.")


@app.command()
def release(number: Id, run: Run) -> None:
    """Give up the claim on a prompt, so that another answerer gets it."""
    _with_store(run, lambda store: store.inbox.release(number))
    say(f"Released prompt {number}.")


def _with_store(run: Path, action: Callable[["Store"], Awaitable[T]]) -> T:
    from heurforge.store.store import open_store

    async def main() -> T:
        async with open_store(run) as store:
            return await action(store)

    return run_async(main())


def _header(prompt: "Prompt") -> dict[str, object]:
    return {
        "id": prompt.id,
        "agent": prompt.agent,
        "candidate": prompt.candidate,
        "repair": prompt.attempt > 0,
        "claimed": prompt.claimed,
    }


def _show(prompt: "Prompt", run: Path, json: bool) -> None:
    if json:
        emit(_header(prompt) | {"prompt": prompt.text})
    else:
        say(f"Prompt {prompt.id}. Answer it with: heurforge inbox answer {prompt.id} FILE --run {run}\n\n{prompt.text}")
