"""The errors that embedstore raises. Each message gives the value at fault and the way out."""

import importlib
from types import ModuleType


class EmbedstoreError(Exception):
    """The base of every error that is meant for the user to read."""


class UsageError(EmbedstoreError, ValueError):
    """An argument or setting is invalid, whatever the store holds."""


class InputError(EmbedstoreError, ValueError):
    """Input is broken, ambiguous or past a limit. Nothing was changed."""


class StoreError(EmbedstoreError):
    """The file is missing, is not a store, or could not be read or written."""


class LockedError(StoreError):
    """Another connection held the store for longer than the caller would wait."""


class QueryError(EmbedstoreError):
    """DuckDB rejected a statement."""


class NoVectorsError(EmbedstoreError):
    """The set of vectors does not exist yet, or the corpus cannot give one."""


class UnknownWordError(EmbedstoreError, KeyError):
    """A word has no vector, or does not occur."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would put the message in quotes


GENSIM = "gensim (if that does not build, take conda-forge's)"


def require(module: str, *, packages: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which packages to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EmbedstoreError(f"{purpose} needs more packages: pip install {packages}") from error
