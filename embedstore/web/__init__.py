"""The explorer: a read-only page and JSON API over one store."""

from embedstore.errors import require

for _module in ("fastapi", "uvicorn"):
    require(_module, packages="fastapi uvicorn", purpose="explore")

from embedstore.web.server import create_app, read_only_app, serve  # noqa: E402

__all__ = ["create_app", "read_only_app", "serve"]
