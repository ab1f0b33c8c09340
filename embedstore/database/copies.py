"""Complete copies of a store: snapshots beside it, and the compacted one that replaces it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from embedstore.database.file import Database
from embedstore.database.locks import writer_lock
from embedstore.database.statements import identifier, literal
from embedstore.database.workspace import publish, workspace
from embedstore.errors import StoreError, UsageError


def snapshot(database: Database, target: Database) -> None:
    """Publish a copy at once. It may replace an earlier one, even while that is being read."""
    if target.path == database.path:
        raise UsageError("A snapshot needs a path of its own.")
    target.check_target()
    with target.errors(), workspace(target.path) as folder:
        with copied(database, folder, is_snapshot=True) as built:
            built.chmod(database.path.stat().st_mode & 0o777)
        with writer_lock(target.path, target.patience()):
            if target.path.exists():
                with target.read() as connection:  # so no one is writing to it
                    if not connection.info().is_snapshot:
                        raise StoreError(
                            f"{target.name} is a store in its own right, not an earlier snapshot. "
                            "To replace it, delete it first."
                        )
                    swap(built, target)
            else:
                target.log_path.unlink(missing_ok=True)
                publish(built, target.path)


@contextmanager
def copied(database: Database, folder: Path, is_snapshot: bool = False) -> Iterator[Path]:
    """Yield a finished copy in `folder`, while the store is still locked against writers."""
    built = folder / "copy.duckdb"
    with database.progress.task("Copying"), database.read(allow_files=folder) as connection:
        source = connection.value("SELECT current_database()")
        copy = identifier(f"{source} copy")
        options = "READ_WRITE, STORAGE_VERSION 'v1.4.0'"
        connection.execute(f"ATTACH {literal(str(built))} AS {copy} ({options})")
        connection.execute(f"COPY FROM DATABASE {identifier(source)} TO {copy}")
        connection.execute(f"UPDATE {copy}._store.info SET is_snapshot = {is_snapshot}")
        connection.execute(f"CHECKPOINT {copy}; DETACH {copy}")
        yield built


def swap(built: Path, target: Database) -> None:
    if target.log_path.exists():  # it would be replayed on the wrong file
        raise StoreError(
            f"{target.name} has changes in {target.log_path.name} that are not yet in "
            "the file. Compact it, then try again."
        )
    publish(built, target.path)
