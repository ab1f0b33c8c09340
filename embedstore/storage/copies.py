"""Copy a store, and put a copy in another's place."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from embedstore.errors import StoreError
from embedstore.storage.database import Database
from embedstore.storage.instances import log_folder
from embedstore.storage.statements import identifier, literal
from embedstore.storage.workspace import publish


@contextmanager
def copied(database: Database, folder: Path, is_snapshot: bool = False) -> Iterator[Path]:
    """Yield a finished copy in `folder`, while the store is still locked against writers."""
    built = folder / "copy.duckdb"
    with (
        database.progress.task("Copying"),
        log_folder(built),
        database.read(allow_files=folder) as connection,
    ):
        source = connection.value("SELECT current_database()")
        copy = identifier(f"{source} copy")
        options = "READ_WRITE, STORAGE_VERSION 'v1.4.0', RECOVERY_MODE no_wal_writes"
        connection.execute(f"ATTACH {literal(str(built))} AS {copy} ({options})")
        connection.take_unused(database.resources)
        connection.execute(f"COPY FROM DATABASE {identifier(source)} TO {copy}")
        connection.execute(f"UPDATE {copy}._store.info SET is_snapshot = {is_snapshot}")
        connection.execute(f"CHECKPOINT {copy}; DETACH {copy}")
        yield built


def swap(built: Path, target: Database, reading: ExitStack) -> None:
    """Replace a store. `reading` holds a connection to it, which keeps stock clients from writing.

    Windows replaces no open file. There the connection is closed first, and the refusal itself
    protects anyone who opens the file meanwhile.
    """
    deadline, signature = target.deadline(), target.signature()
    if target.log_path.exists():  # it would be replayed on the wrong file
        raise StoreError(
            f"{target.name} has changes in {target.log_path.name} that are not yet in "
            "the file. Compact it, then try again."
        )
    try:
        publish(built, target.path)
    except PermissionError:
        if not os.access(target.path, os.W_OK):
            raise
        reading.close()
        while target.signature() == signature:
            with suppress(PermissionError):
                return publish(built, target.path)
            deadline.pause()
        raise StoreError(f"{target.name} was written to meanwhile. Try again.") from None
