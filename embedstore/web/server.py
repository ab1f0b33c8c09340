"""The application, its defences, and the server that runs it."""

import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from embedstore.errors import EmbedstoreError, NoVectorsError, StoreError, UnknownWordError
from embedstore.store import Store
from embedstore.web.api import routes

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(store: Store, vectors: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="embedstore", docs_url=None, redoc_url=None)
    app.include_router(routes(store, vectors), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))

    @app.exception_handler(EmbedstoreError)
    def explain(request: Request, error: EmbedstoreError) -> JSONResponse:
        missing = isinstance(error, UnknownWordError | NoVectorsError)
        status = 404 if missing else 503 if isinstance(error, StoreError) else 400
        return JSONResponse({"detail": str(error)}, status)

    @app.middleware("http")
    async def protect(request: Request, call: Callable[[Request], Awaitable[Response]]) -> Response:
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign and request.url.path.startswith("/api"):
            return JSONResponse({"detail": "Other sites may not use this API."}, 403)
        response = await call(request)
        response.headers.update(_HEADERS)
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    return app


def serve(store: Store, port: int, vectors: str | None, ready: Callable[[str], None]) -> None:
    """Serve on the loopback address until interrupted. `ready` gets the URL; port 0 is any."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise EmbedstoreError(
            f"Cannot listen on port {port}. Choose another with --port."
        ) from error
    with listener:
        with suppress(NoVectorsError):
            store.vectors(vectors)
        ready(f"http://{_HOST}:{listener.getsockname()[1]}/")
        config = uvicorn.Config(create_app(store, vectors), log_level="warning")
        uvicorn.Server(config).run([listener])
