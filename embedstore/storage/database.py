"""A store's file: short connections to it, each of which is one transaction."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

import duckdb

from embedstore.errors import LockedError, StoreError, UsageError
from embedstore.numeric.resources import Resources
from embedstore.progress import Progress
from embedstore.settings import CountSettings
from embedstore.storage import instances, schema
from embedstore.storage.connection import Connection, explained, translated_errors
from embedstore.storage.instances import Files
from embedstore.storage.locks import RETRY_SECONDS, Deadline, is_conflict, writer_lock
from embedstore.storage.queue import Turn
from embedstore.storage.workspace import publish, workspace

DEFAULT_WAIT = 60.0

_OWN_CONNECTION_SECONDS = 5.0
"""How long to wait for a connection of the user's own in this process. Another thread may be about
to close it, but in a notebook nothing will."""


class _Held(threading.local):
    """How many locks this thread holds. Those in the queue may be waiting for one of them."""

    count = 0

    @contextmanager
    def one_more(self) -> Iterator[None]:
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1


_held = _Held()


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
    def read(
        self, *, allow_files: Files = False, queue: bool = True, reuse: bool = False
    ) -> Iterator[Connection]:
        """Connect read-only. Writers wait until the block ends, so keep it short.

        Without `queue` it goes ahead of the writers who are waiting, which suits only a glance.
        For `reuse`, see `instances.reading`.
        """
        with (
            self.errors(),
            self._turn(writes=False, queue=queue) as turn,
            self._open(turn, read_only=True, allow_files=allow_files, reuse=reuse) as connection,
        ):
            turn.close()
            self._accepted = connection.signature
            yield connection

    @contextmanager
    def write(self, *, allow_files: Files = False) -> Iterator[Connection]:
        """Connect alone, and commit if the block ends without an error."""
        with self.exclusive() as turn, self.transaction(turn, allow_files) as connection:
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[Turn]:
        """Keep other writers out, for work that spans more than one connection."""
        with self.errors(), self._turn(writes=True) as turn:
            if self._accepted is None or self._accepted != self.signature():
                # Opening a foreign database for writing could change it, by replaying its log.
                with self._open(turn, read_only=True):
                    pass
            with writer_lock(self.path, turn.pause), _held.one_more():
                yield turn

    @contextmanager
    def transaction(self, turn: Turn, allow_files: Files = False) -> Iterator[Connection]:
        """One write, within `exclusive`. It brings an older format up to date."""
        stamp = uuid4()
        failure = None
        with self._open(turn, read_only=False, allow_files=allow_files) as connection:
            turn.close()
            connection.execute("BEGIN")
            schema.migrate(connection)
            yield connection
            connection.execute("UPDATE _store.info SET stamp = ?, is_snapshot = false", [stamp])
            connection.take_unused(self.resources)
            try:
                connection.execute("COMMIT")
            except duckdb.Error as error:
                failure = error
        if failure is not None:
            # The commit can hold although the checkpoint that follows it fails.
            with self.read() as connection:
                if connection.info().stamp != stamp:
                    raise StoreError(f"{self.name} is unchanged. {explained(failure)}") from failure
            self.progress.notice(f"The change is saved, but tidying the file failed. {failure}")
        self._accepted = self.signature()

    @contextmanager
    def create(self, settings: CountSettings, macros: str) -> Iterator[Connection]:
        """Build a new store out of sight, and move it into place if the block succeeds."""
        self._refuse_existing()
        with self.errors(), workspace(self.path) as folder:
            built = folder / "store.duckdb"
            with instances.writing(built, self.resources, logged=False) as connection:
                connection.execute("BEGIN")
                schema.create_schema(connection, settings, macros)
                yield connection
                connection.take_unused(self.resources)
                connection.execute("COMMIT; CHECKPOINT")
            with writer_lock(self.path, self.deadline().pause):
                self._refuse_existing()
                self.log_path.unlink(missing_ok=True)  # of a deleted store; it would be replayed
                publish(built, self.path)
        self._accepted = self.signature()

    def deadline(self, other: Path | None = None) -> Deadline:
        """The time allowed for getting at this file, or at another on its behalf."""
        return Deadline(other or Path(self.name), self.wait, self.progress)

    @property
    def log_path(self) -> Path:
        return instances.log_path(self.path)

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
            with self.read(queue=False):
                pass

    def _refuse_existing(self) -> None:
        if self.path.exists():
            raise StoreExistsError(f"{self.name} exists already. Choose another path.")
        if not self.path.parent.is_dir():
            raise StoreError(f"Cannot create {self.name}: its folder does not exist.")

    @contextmanager
    def _turn(self, *, writes: bool, queue: bool = True) -> Iterator[Turn]:
        with closing(Turn(self.path, self.deadline(), writes=writes)) as turn:
            if queue and not _held.count:
                turn.wait()
            yield turn

    @contextmanager
    def _open(
        self, turn: Turn, *, read_only: bool, allow_files: Files = False, reuse: bool = False
    ) -> Iterator[Connection]:
        """Connect as soon as DuckDB's lock allows, and refuse what is not a store."""
        connect = partial(instances.reading, reuse=reuse) if read_only else instances.writing
        started = last_excused = time.monotonic()
        with ExitStack() as stack:
            while True:
                self.require_file()
                signature = self.signature()
                try:
                    connection = stack.enter_context(
                        connect(self.path, self.resources, allow_files)
                    )
                    break
                except duckdb.Error as error:
                    if not is_conflict(error):
                        raise self._cannot_open(error) from error
                    in_process = isinstance(error, duckdb.ResourceInUseException)
                    if not in_process or instances.is_open(self.path):
                        last_excused = time.monotonic()
                    elif turn.deadline.is_over or (
                        time.monotonic() - last_excused > _OWN_CONNECTION_SECONDS
                    ):
                        raise LockedError(
                            f"{self.name} is locked by a DuckDB connection in this same program. "
                            "Close that first. One opened with read_only=True allows reading."
                        ) from error
                turn.pause(min(0.01 + (time.monotonic() - started) / 4, RETRY_SECONDS))
            connection.signature = signature
            connection.format_version = schema.format_version(connection, self.path)
            with _held.one_more():
                yield connection

    def _cannot_open(self, error: duckdb.Error) -> StoreError:
        if "not a valid DuckDB" in str(error):
            return StoreError(f"{self.name} is not a store: it is not a DuckDB file.")
        return StoreError(f"Cannot open {self.name}. {error}")

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raise failures of DuckDB and of the file system as errors for the user."""
        try:
            with translated_errors():
                yield
        except OSError as error:
            place = error.filename or self.name
            raise StoreError(f"Cannot use {place}: {error.strerror or error}.") from error
