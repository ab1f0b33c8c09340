"""Word vectors from your own text, kept exact and up to date in one DuckDB file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from embedstore.errors import EmbedstoreError, UnknownWordError

if TYPE_CHECKING:
    from embedstore.query.vectors import Vectors
    from embedstore.store import Store

__version__ = "0.1.0"
__all__ = ["EmbedstoreError", "Store", "UnknownWordError", "Vectors"]

_HOMES = {"Store": "embedstore.store", "Vectors": "embedstore.query.vectors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'embedstore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
