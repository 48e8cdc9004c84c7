"""A command as a source of replies: the prompt goes to its standard input, and the reply comes from its output."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import AsyncIterator, Collection
from pathlib import Path

from heurforge.errors import InputError
from heurforge.llm.concurrency import Flight, until_silent
from heurforge.llm.faults import FREE, NO_CREDIT, TOO_LONG, Fault, Kind
from heurforge.llm.outage import Backoff, Notify
from heurforge.llm.secrets import LONG_SECRET, Secrets
from heurforge.llm.source import BACKOFF, SILENCE_SECONDS, Source
from heurforge.llm.types import MAX_TEXT, ContextOverflow, EndpointError, Meter, Reply, Usage, estimate_tokens, storable

KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")))
SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1", "2>/dev/null"}
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
LIMITED = re.compile(r"(rate|usage).limit|hit your .{0,20}limit|too many requests|overloaded", re.I)
REMEDY = "Try it with `heurforge doctor --model-command CMD`. It runs in an empty folder, with the prompt on its input."


class Command(Source):
    """`withheld` names the environment variables that the command must not see: the keys of the run's servers."""

    def __init__(
        self,
        line: str,
        *,
        notify: Notify,
        withheld: Collection[str] = (),
        max_reply_tokens: int | None = None,
        timeout: float = SILENCE_SECONDS,
        patient: bool = False,
        backoff: Backoff = BACKOFF,
    ) -> None:
        keys = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name) or name in withheld]
        super().__init__(Secrets(key for key in keys if len(key) >= LONG_SECRET), notify, backoff, patient)
        self._words, self._timeout = _split(line), timeout
        self._reply_cap = max_reply_tokens
        self._most_bytes = min(3 * max_reply_tokens, MAX_TEXT) if max_reply_tokens else MAX_TEXT
        self._environment = {name: value for name, value in os.environ.items() if name not in withheld}

    async def check(self, model: str) -> Usage:
        return FREE

    async def close(self) -> None:
        """Each attempt ends its own processes."""

    async def _wait_until_up(self, model: str) -> None:
        """There is no free way to ask a command whether it works."""

    async def _attempt(self, model: str, prompt: str, meter: Meter) -> Reply | Fault:
        async with meter(prompt, self._reply_cap) as bill:
            output, errors, flight = bytearray(), bytearray(), Flight()
            try:
                async with self._started() as process, until_silent(flight, self._timeout):
                    code = await _exchange(process, prompt, output, errors, flight, self._most_bytes)
            except TimeoutError:
                return Fault(Kind.CUT, f"silent for {self._timeout:g} s; --model-timeout allows longer", billed=None)
            finally:
                text = storable(output[: self._most_bytes].decode(errors="replace"))
                bill.received = estimate_tokens(text)
            usage = Usage(estimate_tokens(prompt), bill.received, estimated=True)
            if code is None or (code == 0 and text.strip()):
                bill.usage, self._patient = usage, True
                return Reply(text, usage.tokens_in, usage.tokens_out, estimated=True, truncated=code is None)
            fault = self._fault(code, errors.decode(errors="replace").strip() or text, usage)
            bill.usage = fault.billed
            return fault

    @contextlib.asynccontextmanager
    async def _started(self) -> AsyncIterator[asyncio.subprocess.Process]:
        lifeline, held = os.pipe()
        process, pipe = None, asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *(*KEEPER, str(lifeline), *self._words),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=self._environment,
                pass_fds=[lifeline],
                start_new_session=True,
            )
            yield process
        finally:
            os.close(lifeline)
            os.close(held)
            if process:
                await process.communicate()

    def _fault(self, code: int, said: str, usage: Usage) -> Fault:
        """Only the last lines count, since some programs first repeat the prompt."""
        words = self._secrets.hide(" ".join(said.strip().splitlines()[-3:]))[-250:]
        detail = f"exit code {code}" if code else "it printed no reply"
        if words:
            detail += f": {words}"
        for pattern, kind in ((NO_CREDIT, Kind.QUOTA), (TOO_LONG, Kind.OVERFLOW), (LIMITED, Kind.BUSY)):
            if code and pattern.search(words):
                return Fault(kind, detail)
        return Fault(Kind.EMPTY, detail, billed=usage)

    def _error(self, model: str, fault: Fault) -> EndpointError:
        if fault.kind is Kind.OVERFLOW:
            return ContextOverflow(
                f"--model-command found the prompt too long ({self._quote(fault)}). Use a model with a larger context."
            )
        return EndpointError(
            f"--model-command has no credit left ({self._quote(fault)}). Add credit, then run the same command."
        )

    def _no_answer(self, message: str) -> Exception:
        return super()._no_answer(message) if self._patient else EndpointError(f"The {message} {REMEDY}")


def _split(line: str) -> list[str]:
    """The command's words, with the program and any file among them made absolute, as it runs in another folder."""
    try:
        program, *arguments = shlex.split(line)
    except ValueError:
        raise InputError("--model-command needs a program, and every quote closed.") from None
    if SHELL_WORDS.intersection(arguments) or "=" in program:
        raise InputError("--model-command runs without a shell. For pipes, redirection or variables, use sh -c '...'.")
    found = shutil.which(Path(program).expanduser()) if program.startswith("~") else shutil.which(program)
    if not found:
        raise InputError(f"--model-command: {program} is not on the PATH, or not executable. Give the program's path.")
    return [str(Path(found).absolute()), *map(_absolute_if_file, arguments)]


def _absolute_if_file(word: str) -> str:
    is_file = re.search(r"[./]", word) and os.path.isfile(word)  # noqa: PTH113, since Path's raises for a long word
    return str(Path(word).absolute()) if is_file else word


async def _exchange(
    process: asyncio.subprocess.Process, prompt: str, output: bytearray, errors: bytearray, flight: Flight, most: int
) -> int | None:
    """Fills `output` and `errors`. Returns the exit code, or None if the output passes `most` bytes."""
    assert process.stdin and process.stdout and process.stderr

    async def keep_last_errors(stream: asyncio.StreamReader) -> None:
        while data := await stream.read(1 << 16):
            errors[:] = (errors + data)[-(1 << 16) :]

    process.stdin.write(prompt.encode())
    process.stdin.close()
    reading = asyncio.create_task(keep_last_errors(process.stderr))
    try:
        while data := await process.stdout.read(1 << 16):
            output += data
            if data.strip():
                flight.heard = time.monotonic()
            if len(output) > most:
                return None
        await reading
        return await process.wait()
    finally:
        reading.cancel()
        await asyncio.wait([reading])
