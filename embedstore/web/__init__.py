"""The explorer: a read-only page and JSON API over one store, for this machine only."""

from embedstore.errors import require

for _module in ("fastapi", "uvicorn"):
    require(_module, packages="fastapi uvicorn", purpose="explore")

from embedstore.web.server import create_app, serve  # noqa: E402

__all__ = ["create_app", "serve"]
