"""The application: the page, the routes behind their guard, and errors as `{"error": message}`."""

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from heurforge.errors import HeurforgeError, InputError
from heurforge.llm.types import storable
from heurforge.settings import Settings
from heurforge.store.store import Store
from heurforge.web.api.guard import Guard
from heurforge.web.api.reading import reading
from heurforge.web.api.steering import steering
from heurforge.web.chat.questions import Questions
from heurforge.web.dashboard.page import page


def create_app(store: Store, token: str, access: Settings) -> FastAPI:
    """`access` says how a model is reached, for questions."""
    kinds = (HTTPException, RequestValidationError, HeurforgeError, Exception)
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(kinds, _explain))
    app.add_middleware(Guard, token=token)

    async def set_up() -> None:
        if await store.get("problem") is None:
            raise HTTPException(503, "The run is still being set up. Try again in a moment.")

    for routes in (reading(store), steering(store, Questions(store, access))):
        app.include_router(routes, prefix="/api", dependencies=[Depends(set_up)])

    @app.get("/")
    async def dashboard() -> HTMLResponse:
        return HTMLResponse(page(), headers={"X-Frame-Options": "DENY", "Cache-Control": "no-store"})

    return app


async def _explain(request: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            code, message = error.status_code, error.detail
        case RequestValidationError():
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5]]
            if request.method != "GET" and "json" not in request.headers.get("content-type", "json"):
                faults.append("Send JSON, with Content-Type: application/json.")
            code, message = 400, " ".join(faults)
        case HeurforgeError():
            code, message = 400 if isinstance(error, InputError) else 503, str(error)
        case _:
            code, message = 500, f"The server failed: {error!r}"
    return JSONResponse({"error": storable(message)}, code)
