"""The application, its defences, and the server that runs it."""

import os
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from embedstore.errors import EmbedstoreError, NoVectorsError
from embedstore.storage.vector_sets import DEFAULT_SET, set_name
from embedstore.store import Store
from embedstore.web.access import Access
from embedstore.web.api import routes
from embedstore.web.failures import explain, explain_invalid
from embedstore.web.parameters import is_too_large

_Next = Callable[[Request], Awaitable[Response]]

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def read_only_app(store: Store | str | os.PathLike[str], vectors: str | None = None) -> FastAPI:
    """The page and the JSON API as an ASGI app, to mount behind your own authentication.

    It lets everyone read all of the store. `vectors` is the set for requests that name none.
    """
    store = store if isinstance(store, Store) else Store(store)
    if set_name(vectors) != DEFAULT_SET:
        store.vectors(vectors)
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="embedstore", docs_url=None, redoc_url=None)
    app.include_router(routes(store, vectors), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    app.add_exception_handler(EmbedstoreError, partial(explain, store.database))
    app.add_exception_handler(RequestValidationError, explain_invalid)

    @app.middleware("http")
    async def restrain(request: Request, call: _Next) -> Response:
        if is_too_large(request):
            return JSONResponse({"detail": "The request is too large. Send smaller batches."}, 413)
        response = await call(request)
        response.headers.update(_HEADERS)
        return response

    return app


def create_app(store: Store, vectors: str | None = None, *, token: str | bool = True) -> FastAPI:
    """`read_only_app` for this machine alone, as `explore` serves it.

    Requests need `app.state.access.token`: the one given, EMBEDSTORE_TOKEN, or a random one. With
    `token=False` they need none.
    """
    access = None if token is False else Access(None if token is True else token)
    app = read_only_app(store, vectors)
    app.state.access = access

    @app.middleware("http")
    async def protect(request: Request, call: _Next) -> Response:
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        for_api = request.url.path.startswith(("/api", "/openapi.json"))
        if foreign and for_api:
            return JSONResponse({"detail": "Other sites may not use this API."}, 403, _HEADERS)
        if access and not access.admits(request):
            return _ask_for_token(for_api)
        response = await call(request)
        if access and not for_api and "token" in request.query_params:
            access.remember(request, response)
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    return app


def serve(
    store: Store,
    port: int,
    vectors: str | None,
    ready: Callable[[str], None],
    *,
    token: str | bool = True,
    browse: bool = False,
) -> None:
    """Serve on the loopback address until interrupted. Port 0 is any.

    `ready` gets the URL, with the token in it. `browse` opens the page in a browser.
    """
    app = create_app(store, vectors, token=token)
    access: Access | None = app.state.access
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise EmbedstoreError(
            f"Cannot listen on port {port}. Choose another with --port."
        ) from error
    with listener:
        with suppress(NoVectorsError):
            store.vectors(vectors)
        port = listener.getsockname()[1]
        ready(_url(port, access.token if access else None))
        if browse:  # in a thread, because some browsers return only when they are closed
            url = _url(port, access.ticket() if access else None)
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _url(port: int, token: str | None) -> str:
    query = "" if token is None else "?" + urlencode({"token": token})
    return f"http://{_HOST}:{port}/{query}"


def _ask_for_token(for_api: bool) -> Response:
    headers = {"WWW-Authenticate": "Bearer", **_HEADERS}
    message = "The token is missing or wrong. Open the URL that embedstore explore printed"
    if for_api:
        detail = f"{message}, or send its token as ?token=TOKEN or Authorization: Bearer TOKEN."
        return JSONResponse({"detail": detail}, 401, headers)
    return PlainTextResponse(f"{message}.", 401, headers)
