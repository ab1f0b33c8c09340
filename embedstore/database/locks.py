"""Waiting for other connections, and the lock of our own that orders writers."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import duckdb

from embedstore.errors import LockedError
from embedstore.progress import Progress

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.02
_QUIET_SECONDS = 0.3
_CONFLICTS = ("Could not set lock", "different configuration", "used by another process")


class Patience:
    """One caller's allowance of time to wait for a store."""

    def __init__(self, path: Path, seconds: float, progress: Progress) -> None:
        self._path = path
        self._seconds = seconds
        self._progress = progress
        self._start = time.monotonic()
        self._told = False

    def pause(self) -> None:
        """Sleep a moment, or raise `LockedError` once the time is up."""
        waited = time.monotonic() - self._start
        if waited >= self._seconds:
            raise LockedError(
                f"{self._path} is locked by another connection. Close that, or wait longer than "
                f"{self._seconds:g} s with --wait. A dashboard that stays connected can read a "
                "snapshot instead."
            )
        if waited > _QUIET_SECONDS and not self._told:
            self._told = True
            self._progress.notice(
                f"{self._path} is locked by another connection. Waiting up to {self._seconds:g} s."
            )
        time.sleep(_POLL_SECONDS)

    def retry(self, connect: Callable[[], _Result]) -> _Result:
        """Call `connect` until DuckDB's own lock lets it through."""
        while True:
            try:
                return connect()
            except duckdb.ResourceInUseException:
                pass
            except (duckdb.IOException, duckdb.ConnectionException) as error:
                if not any(conflict in str(error) for conflict in _CONFLICTS):
                    raise
            self.pause()


@contextmanager
def writer_lock(path: Path, patience: Patience) -> Iterator[None]:
    """Exclude other writers. Unlike DuckDB's lock, this one outlasts a swap of the file."""
    from filelock import FileLock, Timeout

    lock = FileLock(_beside(path, "lock"))
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            patience.pause()
    try:
        yield
    finally:
        lock.release()


def ask_readers_to_wait(path: Path) -> None:
    """Hold new readers back for a moment, or overlapping ones could keep a writer out for ever."""
    with suppress(OSError):
        os.utime(_beside(path, "lock"))


def let_writer_pass(path: Path) -> None:
    """Step back, briefly, if a writer has just asked for it."""
    with suppress(OSError):
        for _ in range(50):
            if abs(time.time() - _beside(path, "lock").stat().st_mtime) > 3 * _POLL_SECONDS:
                return
            time.sleep(_POLL_SECONDS)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")
