"""Complete copies of a store, for others to read."""

from contextlib import ExitStack

from embedstore.errors import StoreError, UsageError
from embedstore.storage import documents, postings
from embedstore.storage.conditions import select_documents
from embedstore.storage.copies import copied, swap
from embedstore.storage.database import Database
from embedstore.storage.locks import writer_lock
from embedstore.storage.workspace import publish, traced_workspace, workspace


def snapshot(database: Database, target: Database) -> None:
    """Publish a copy at once. It may replace an earlier one, even while that is being read."""
    if target.path == database.path:
        raise UsageError("A snapshot needs a path of its own.")
    target.check_target()
    with target.errors(), traced_workspace(target.path, database.path) as folder:
        with copied(database, folder, is_snapshot=True) as built:
            built.chmod(database.path.stat().st_mode & 0o777)
        with writer_lock(target.path, target.deadline().pause), ExitStack() as reading:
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
        everything = select_documents(connection, None)
        postings.delete(connection, everything, database.resources)
        documents.delete(connection, everything)
    with workspace(database.path) as folder, copied(database, folder) as built:
        return built.read_bytes()
