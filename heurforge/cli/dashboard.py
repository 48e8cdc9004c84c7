"""heurforge dashboard"""

import asyncio
from typing import Annotated

import typer

from heurforge.cli.common import Run, run_async, say, warn


def dashboard(
    run: Run,
    port: Annotated[int, typer.Option(help="The port on 127.0.0.1; any free one by default.")] = 0,
    base_url: Annotated[str | None, typer.Option(help="The endpoint that answers questions in the chat.")] = None,
) -> None:
    """Print the link to a run's dashboard, and serve it if no daemon does."""
    from heurforge.daemon.api.address import find
    from heurforge.settings import Settings
    from heurforge.store.store import open_store
    from heurforge.web.api import serving

    if (live := find(run)) and port in (0, live.port) and not base_url:
        say(live.link)
        return

    async def main() -> None:
        settings = Settings(port=port, base_url=base_url)
        async with open_store(run) as store, serving(store, settings, lambda _: None, publish=not live) as address:
            say(address.link)
            warn("Serving the dashboard; Ctrl-C ends it.")
            await asyncio.Event().wait()

    run_async(main(), term_code=0)
