"""Complete copies of a store: snapshots beside it, and the compacted one that replaces it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from embedstore.errors import StoreError, UsageError
from embedstore.storage import metadata
from embedstore.storage.database import Database
from embedstore.storage.documents import DOCUMENT_TABLES
from embedstore.storage.instances import log_folder
from embedstore.storage.locks import writer_lock
from embedstore.storage.statements import identifier, literal
from embedstore.storage.workspace import publish, traced_workspace, workspace


def snapshot(database: Database, target: Database) -> None:
    """Publish a copy at once. It may replace an earlier one, even while that is being read."""
    if target.path == database.path:
        raise UsageError("A snapshot needs a path of its own.")
    target.check_target()
    with target.errors(), traced_workspace(target.path, database.path) as folder:
        with copied(database, folder, is_snapshot=True) as built:
            built.chmod(database.path.stat().st_mode & 0o777)
        with writer_lock(target.path, target.patience().pause), ExitStack() as reading:
            if not target.path.exists():
                target.log_path.unlink(missing_ok=True)
                publish(built, target.path)
            elif reading.enter_context(target.read(queue=False)).info().is_snapshot:
                swap(built, target, reading)
            else:
                raise StoreError(
                    f"{target.name} is a store in its own right, not an earlier snapshot. "
                    "To replace it, delete it first."
                )


def without_documents(database: Database) -> bytes:
    """The file of a store with the same counts and vectors, and no byte of any document.

    It can be added to and refreshed by a method that needs only counts. This empties `database`.
    """
    with database.write() as connection:
        for table in DOCUMENT_TABLES:
            connection.clear(table)
        metadata.recount(connection)
    with workspace(database.path) as folder, copied(database, folder) as built:
        return built.read_bytes()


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
        connection.execute(f"COPY FROM DATABASE {identifier(source)} TO {copy}")
        connection.execute(f"UPDATE {copy}._store.info SET is_snapshot = {is_snapshot}")
        connection.execute(f"CHECKPOINT {copy}; DETACH {copy}")
        yield built


def swap(built: Path, target: Database, reading: ExitStack) -> None:
    """Replace a store. `reading` holds a connection to it, which keeps stock clients from writing.

    Windows replaces no open file. There the connection is closed first, and the refusal itself
    protects anyone who opens the file meanwhile.
    """
    patience, signature = target.patience(), target.signature()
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
            patience.pause()
        raise StoreError(f"{target.name} was written to meanwhile. Try again.") from None
