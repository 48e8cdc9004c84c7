"""The dashboard as one static file."""

from heurforge.daemon.status import status
from heurforge.store.browsing import Browsing
from heurforge.store.candidates import ACCEPTED
from heurforge.store.store import Store
from heurforge.web.dashboard.figures import ANCESTORS, Figures
from heurforge.web.dashboard.page import page

CHAT = ("guidance", "question", "answer", "steering")
EVENTS = 500


async def report(store: Store, details: int) -> str:
    """Lists every candidate, and details the library's ancestors, then the latest accepted, then the latest others."""
    figures, browsing, state = Figures(store), Browsing(store.database), await status(store)
    library = [name for name in (state["best"], *state["specialists"].values()) if name]
    ancestors = [row["candidate"] for name in library for row in reversed(await browsing.ancestry(name, ANCESTORS))]
    wanted = [*ancestors, *await browsing.latest(details, ACCEPTED), *await browsing.latest(details)]
    events = {event["id"]: event for event in await browsing.events(CHAT, EVENTS) + await store.events.latest(EVENTS)}
    answers = {
        "status": state,
        "overview": await figures.overview(),
        "groups": await figures.groups(),
        "guidance": await store.steering.guidance(),
        "events": [events[id_] for id_ in sorted(events)],
        "candidates": await browsing.candidates(0, [], -1),
    }
    chosen = list(dict.fromkeys(filter(None, wanted)))[:details]
    return page(answers | {f"candidates/{id_}": await figures.candidate(id_) for id_ in chosen})
