"""Open a DuckDB file within this process.

`duckdb.connect(path)` would hand out whatever instance the process has for that path: the user's
own, or one of a file that has since been replaced. It would also define the client's Arrow scan
anew, under the feet of other threads. So the file is attached to an instance of ours.
"""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from embedstore.numeric.resources import Resources
from embedstore.storage.connection import SAFE_CONFIG, Connection
from embedstore.storage.statements import identifier, literal

Files = bool | Path
"""Which other files SQL may reach: none, all, or those in one folder."""

_LOG_SUFFIXES = ("", ".checkpoint", ".recovery")


@dataclass
class _Shared:
    """A read-only instance, and how many calls are using it."""

    instance: duckdb.DuckDBPyConnection
    users: int = 0


_readers: dict[tuple[Path, int, Files], _Shared] = {}
_writers: Counter[Path] = Counter()
_guard = threading.Lock()


@contextmanager
def reading(path: Path, resources: Resources, files: Files = False) -> Iterator[Connection]:
    """Threads that read one file at the same time share an instance, and so its lock."""
    key = path, path.stat().st_ino, files
    with _guard:
        if key not in _readers:
            _readers[key] = _Shared(_attached(path, "READ_ONLY", files))
        shared = _readers[key]
        shared.users += 1
    try:
        with closing(shared.instance.cursor()) as cursor:
            yield _connection(cursor, path, resources)
    finally:
        with _guard:
            shared.users -= 1
            if not shared.users:
                del _readers[key]
                _close_reader(shared.instance, path)


@contextmanager
def writing(
    path: Path, resources: Resources, files: Files = False, *, logged: bool = True
) -> Iterator[Connection]:
    """A file that is built out of sight need not be `logged`. It must then be checkpointed."""
    options = "READ_WRITE" if logged else "READ_WRITE, RECOVERY_MODE no_wal_writes"
    with _guard:
        _writers[path] += 1
    try:
        with log_folder(path), closing(_attached(path, options, files)) as instance:
            yield _connection(instance, path, resources)
    finally:
        with _guard:
            _writers[path] -= 1


def is_open(path: Path) -> bool:
    """Whether any thread has the file open through this module."""
    with _guard:
        return bool(_writers[path]) or any(key[0] == path for key in _readers)


def log_path(path: Path, suffix: str = "") -> Path:
    """DuckDB takes a question mark for the start of a URL's query, and puts `.wal` before it."""
    if sys.platform == "win32":  # where a question mark can only be part of the prefix \\?\
        return Path(f"{path}.wal{suffix}")
    before, mark, after = str(path).partition("?")
    return Path(f"{before}.wal{suffix}{mark}{after}")


@contextmanager
def log_folder(path: Path) -> Iterator[Path]:
    """Provide the log's folder. After a question mark in the path, it is not the file's own."""
    folder = log_path(path).parent
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        if folder != path.parent:
            with suppress(OSError):
                os.removedirs(folder)  # only if empty


def spill_folder(path: Path) -> Path:
    return Path(f"{path}.tmp")


def _attached(path: Path, options: str, files: Files) -> duckdb.DuckDBPyConnection:
    config = {**SAFE_CONFIG, "temp_directory": str(spill_folder(path))}
    instance = duckdb.connect(config=config)
    try:
        instance.execute(
            f"ATTACH {literal(str(path))} AS {_catalog(path)} (TYPE duckdb, {options})"
        )
        # After a question mark in a path, DuckDB would forbid itself its own logs.
        if "?" in str(path):
            logs = [log_path(path, suffix) for suffix in _LOG_SUFFIXES]
            instance.execute(f"SET allowed_paths = {_listed(logs)}")
        if isinstance(files, Path):
            folders = [log_path(files / "any", suffix).parent for suffix in _LOG_SUFFIXES]
            instance.execute(f"SET allowed_directories = {_listed([files, *folders])}")
        if files is not True:  # views and macros in a stranger's store must not reach other files
            instance.execute("SET enable_external_access = false")
    except BaseException:
        instance.close()
        raise
    return instance


def _listed(paths: list[Path]) -> str:
    return f"[{', '.join(literal(str(path)) for path in paths)}]"


def _connection(raw: duckdb.DuckDBPyConnection, path: Path, resources: Resources) -> Connection:
    raw.execute(f"USE {_catalog(path)}")
    connection = Connection(raw)
    connection.limit(resources)
    return connection


def _catalog(path: Path) -> str:
    """The name that a stock client gives the file."""
    name = path.name.lstrip(".").partition(".")[0] or "store"
    is_reserved = name.lower() in ("main", "memory", "system", "temp")
    return identifier(f"{name}_db" if is_reserved else name)


def _close_reader(instance: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Closing a file drops every POSIX lock that the process has on it, so renew the others."""
    with closing(instance):
        if sys.platform == "win32":
            return
        import fcntl

        descriptors = _descriptors(path)
        if len(descriptors) < 2:
            return
        instance.execute(f"USE memory; DETACH {_catalog(path)}")
        for descriptor in descriptors:
            with suppress(OSError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)


def _descriptors(path: Path) -> list[int]:
    """Those by which this process has the file open."""
    found = []
    with suppress(OSError):
        status = path.stat()
        for entry in Path("/dev/fd").iterdir():
            with suppress(OSError):  # closed meanwhile
                if os.path.samestat(os.fstat(int(entry.name)), status):
                    found.append(int(entry.name))
    return found


def _forget_after_fork() -> None:
    """A child has neither its parent's threads nor its locks."""
    global _readers, _writers, _guard
    _readers, _writers, _guard = {}, Counter(), threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_after_fork)
