"""heurforge stop"""

from typing import Annotated

import typer

from heurforge.cli.common import Run, say
from heurforge.errors import InputError

WAIT_SECONDS = 90


def stop(
    run: Run, force: Annotated[bool, typer.Option("--force", help="Kill the daemon rather than ask it.")] = False
) -> None:
    """Stop a run's daemon, and wait until it has. The same `evolve` command resumes the run."""
    from heurforge.daemon.lock import end_holder
    from heurforge.store.store import FILENAME

    if pid := end_holder(run, WAIT_SECONDS, force=force):
        say(f"Process {pid} has stopped. The same `heurforge evolve` command resumes the run.")
    elif (run / FILENAME).is_file():
        say(f"No daemon is working on {run}.")
    else:
        raise InputError(f"There is no run in {run}.")
