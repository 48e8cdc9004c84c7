"""Turns `--sandbox` into a sandbox."""

from heurforge.errors import InputError, SandboxError
from heurforge.sandbox.base import Notify, NotInstalled, Sandbox
from heurforge.sandbox.bubblewrap import BubblewrapSandbox
from heurforge.sandbox.process import ProcessSandbox

NAMES = ("auto", "docker", "bubblewrap", "process")


def choose_sandbox(name: str, *, trusted: bool, notify: Notify) -> Sandbox:
    """`trusted` says that no model wrote any of the code that will run."""
    if name == "docker":
        from heurforge.sandbox.docker import DockerSandbox

        return DockerSandbox(notify)
    if name == "bubblewrap":
        return BubblewrapSandbox()
    if name == "process":
        return ProcessSandbox()
    if name != "auto":
        raise InputError(f"--sandbox must be one of {', '.join(NAMES)}, not {name!r}.")
    errors: list[SandboxError] = []
    candidates = ["docker", "bubblewrap", "process"] if trusted else ["docker", "bubblewrap"]
    for candidate in candidates:
        try:
            chosen = choose_sandbox(candidate, trusted=trusted, notify=notify)
        except SandboxError as error:
            errors.append(error)
            continue
        for passed_over in errors:
            if not isinstance(passed_over, NotInstalled):
                notify(f"Using the {chosen.name} sandbox. {passed_over}")
        return chosen
    reasons = "".join(f"\n  {error}" for error in errors)
    raise SandboxError(
        "Model-written code needs an isolated sandbox. Install Docker or bubblewrap, or pass --sandbox process "
        f"to run it where it can read your files.{reasons}"
    )
