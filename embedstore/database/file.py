"""A store's file: short connections to it, each of which is one transaction."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from embedstore.database import schema
from embedstore.database.connection import SAFE_CONFIG, Connection, translated_errors
from embedstore.database.locks import Patience, ask_readers_to_wait, let_writer_pass, writer_lock
from embedstore.database.statements import literal
from embedstore.database.workspace import publish, workspace
from embedstore.errors import StoreError, UsageError
from embedstore.progress import Progress
from embedstore.resources import Resources
from embedstore.settings import CountSettings

DEFAULT_WAIT = 60.0

Files = bool | Path
"""Which other files SQL may reach: none, all, or those in one folder."""


class StoreExistsError(StoreError):
    """A new store was to be made where there is a file already."""


class Database:
    """Holds no lock between calls, and may be shared by threads."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        wait: float = DEFAULT_WAIT,
        resources: Resources | None = None,
        progress: Progress | None = None,
    ) -> None:
        if not wait >= 0:
            raise UsageError(f"wait must be 0 seconds or more, not {wait}.")
        self.name = os.fspath(path)
        """The path as the user gave it, for messages."""
        self.path = Path(path).expanduser().resolve()
        self.wait = wait
        self.resources = resources or Resources.of()
        self.progress = progress or Progress()
        self._accepted: object = None

    @contextmanager
    def read(self, *, allow_files: Files = False) -> Iterator[Connection]:
        """Connect read-only. Writers wait until the block ends, so keep it short."""
        with self.errors():
            patience = self.patience()
            if self.wait:
                let_writer_pass(self.path)
            with self._open(patience, read_only=True, allow_files=allow_files) as connection:
                if schema.format_version(connection, self.path) == schema.FORMAT_VERSION:
                    self._accepted = self.signature()
                    yield connection
                    return
        with self.write():  # which migrates
            pass
        with self.read(allow_files=allow_files) as connection:
            yield connection

    @contextmanager
    def write(self, *, allow_files: Files = False) -> Iterator[Connection]:
        """Connect alone, and commit if the block ends without an error."""
        with self.exclusive() as patience, self.transaction(patience, allow_files) as connection:
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[Patience]:
        """Keep other writers out, for work that spans more than one connection."""
        with self.errors():
            patience = self.patience()
            if self._accepted is None or self._accepted != self.signature():
                # Opening a foreign database for writing could change it, by replaying its log.
                with self._open(patience, read_only=True) as connection:
                    schema.format_version(connection, self.path)
            with writer_lock(self.path, patience):
                yield patience

    @contextmanager
    def transaction(self, patience: Patience, allow_files: Files = False) -> Iterator[Connection]:
        """One write, within `exclusive`."""
        stamp = uuid4()
        failure = None
        with self._open(patience, read_only=False, allow_files=allow_files) as connection:
            version = schema.format_version(connection, self.path)
            connection.execute("BEGIN")
            if version < schema.FORMAT_VERSION:
                schema.migrate(connection, version)
            yield connection
            connection.execute("UPDATE _store.info SET stamp = ?, is_snapshot = false", [stamp])
            try:
                connection.execute("COMMIT")
            except duckdb.Error as error:
                failure = error
        if failure is not None:
            # The commit can hold although the checkpoint that follows it fails.
            with self._open(patience, read_only=True) as connection:
                if connection.info().stamp != stamp:
                    raise StoreError(f"{self.name} is unchanged. {failure}") from failure
            self.progress.notice(f"The change is saved, but tidying the file failed. {failure}")
        self._accepted = self.signature()

    @contextmanager
    def create(self, settings: CountSettings) -> Iterator[Connection]:
        """Build a new store out of sight, and move it into place if the block succeeds."""
        self._refuse_existing()
        with self.errors(), workspace(self.path) as folder:
            built = folder / "store.duckdb"
            with closing(self._connect(built, read_only=False)) as raw:
                connection = Connection(raw)
                connection.limit(self.resources)
                connection.execute("BEGIN")
                schema.create_schema(connection, settings)
                yield connection
                connection.execute("COMMIT; CHECKPOINT")
            with writer_lock(self.path, self.patience()):
                self._refuse_existing()
                self.log_path.unlink(missing_ok=True)  # of a deleted store; it would be replayed
                publish(built, self.path)
        self._accepted = self.signature()

    def patience(self, other: Path | None = None) -> Patience:
        """The time allowed for getting at this file, or at another on its behalf."""
        return Patience(other or Path(self.name), self.wait, self.progress)

    @property
    def log_path(self) -> Path:
        return self.path.with_name(self.path.name + ".wal")

    def signature(self) -> object:
        """A value that stays equal only as long as the file is not written. Costs microseconds."""
        parts = []
        for path in (self.path, self.log_path):
            try:
                status = path.stat()
            except OSError:
                continue
            if status.st_mtime_ns % 10**9 == 0 and abs(time.time() - status.st_mtime) < 3:
                return object()  # this file system's clock is too coarse to show the next write
            parts.append((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return tuple(parts)

    def require_file(self) -> None:
        if not self.path.exists():
            raise StoreError(f"There is no store at {self.name}. Create one with add or init.")
        if not self.path.is_file():
            raise StoreError(f"{self.name} is not a store: it is not a file.")

    def check_target(self) -> None:
        """Fail early if this is neither a store nor a place for a new one."""
        if not self.path.exists():
            self._refuse_existing()
        elif self._accepted is None:
            with self.read():
                pass

    def _refuse_existing(self) -> None:
        if self.path.exists():
            raise StoreExistsError(f"{self.name} exists already. Choose another path.")
        if not self.path.parent.is_dir():
            raise StoreError(f"Cannot create {self.name}: its folder does not exist.")

    @contextmanager
    def _open(
        self, patience: Patience, *, read_only: bool, allow_files: Files = False
    ) -> Iterator[Connection]:
        attempts = 0

        def connect() -> duckdb.DuckDBPyConnection:
            nonlocal attempts
            self.require_file()
            if attempts and not read_only:
                ask_readers_to_wait(self.path)
            attempts += 1
            return self._connect(self.path, read_only=read_only, allow_files=allow_files)

        try:
            raw = patience.retry(connect)
        except duckdb.Error as error:
            if any(sign in str(error) for sign in ("not a valid DuckDB", "xtension", "in-memory")):
                raise StoreError(f"{self.name} is not a store: it is not a DuckDB file.") from error
            raise StoreError(f"Cannot open {self.name}. {error}") from error
        with closing(raw):
            connection = Connection(raw)
            connection.limit(self.resources)
            yield connection

    @staticmethod
    def _connect(
        path: Path, *, read_only: bool, allow_files: Files = False
    ) -> duckdb.DuckDBPyConnection:
        # Views and macros in a stranger's store must not reach other files.
        config: dict[str, Any] = {**SAFE_CONFIG, "enable_external_access": bool(allow_files)}
        raw = duckdb.connect(path, read_only=read_only, config=config)
        if isinstance(allow_files, Path):
            raw.execute(f"SET allowed_directories = [{literal(str(allow_files))}]")
            raw.execute("SET enable_external_access = false")
        return raw

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raise failures of DuckDB and of the file system as errors for the user."""
        try:
            with translated_errors():
                yield
        except OSError as error:
            place = error.filename or self.name
            raise StoreError(f"Cannot use {place}: {error.strerror or error}.") from error
