"""Say which file could not be written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from embedstore.errors import EmbedstoreError, LockedError, StoreError
from embedstore.storage.connection import translated_errors


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Blame failures on `path`. By themselves they name a scratch file, or none."""
    try:
        with translated_errors():
            yield
    except LockedError:
        raise
    except StoreError as error:  # DuckDB's failures to write, whichever the database
        raise EmbedstoreError(f"Cannot write {path}. {error}") from error
    except OSError as error:
        raise EmbedstoreError(f"Cannot write {path}: {error.strerror or error}.") from error
