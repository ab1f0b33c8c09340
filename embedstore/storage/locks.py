"""Waiting for DuckDB's lock on a file, and the lock of our own that keeps writers apart."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from embedstore.errors import LockedError
from embedstore.progress import Progress

RETRY_SECONDS = 0.15
"""The longest sleep between attempts to connect. An attempt costs about 15 ms of CPU."""
_QUIET_SECONDS = 0.3
"""A shorter wait is not worth a notice."""

# DuckDB's own words, on POSIX, within a process, and on Windows. The system's part of the message
# is translated.
_CONFLICTS = ("Could not set lock", "different configuration", "File is already open in")


class Deadline:
    """One caller's allowance of time to wait for a file."""

    def __init__(self, path: Path, seconds: float, progress: Progress) -> None:
        self._path = path
        self._seconds = seconds
        self._progress = progress
        self._start = time.monotonic()
        self._told = False

    @property
    def is_over(self) -> bool:
        return time.monotonic() - self._start >= self._seconds

    def pause(self, seconds: float = 0.02) -> None:
        """Sleep a moment, or raise `LockedError` once the time is up."""
        if self.is_over:
            raise LockedError(
                f"{self._path} is locked by another connection. Close that, or wait longer than "
                f"{self._seconds:g} s with --wait. A dashboard that stays connected can read a "
                "snapshot instead."
            )
        self.sleep(seconds)

    def sleep(self, seconds: float = 0.02) -> None:
        """Sleep a moment, and tell the user once the wait has grown long."""
        if time.monotonic() - self._start > _QUIET_SECONDS and not self._told:
            self._told = True
            self._progress.notice(
                f"{self._path} is locked by another connection. Waiting up to {self._seconds:g} s."
            )
        time.sleep(seconds)

    def retry[Result](self, connect: Callable[[], Result]) -> Result:
        """Call `connect` until DuckDB's own lock lets it through."""
        while True:
            try:
                return connect()
            except duckdb.Error as error:
                if not is_conflict(error):
                    raise
            self.pause(RETRY_SECONDS)


def is_conflict(error: duckdb.Error) -> bool:
    """Whether a file could not be opened only because another connection has it."""
    if isinstance(error, duckdb.ResourceInUseException):
        return True
    return any(conflict in str(error) for conflict in _CONFLICTS)


@contextmanager
def writer_lock(path: Path, pause: Callable[[], None]) -> Iterator[None]:
    """Exclude other writers. Unlike DuckDB's lock, this one outlasts a swap of the file."""
    from filelock import FileLock, Timeout

    # The file is empty, and every account that may write the store must be able to open it.
    lock = FileLock(beside(path, "lock"), mode=0o666)
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            pause()
    try:
        yield
    finally:
        lock.release()


def beside(path: Path, suffix: str) -> Path:
    """A hidden neighbour of a file."""
    return path.with_name(f".{path.name}.{suffix}")
