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
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from embedstore.numeric.resources import Resources
from embedstore.storage.connection import FOR_VECTORS, SAFE_CONFIG, Connection
from embedstore.storage.statements import identifier, literal

Files = bool | Path
"""Which other files SQL may reach: none, all, or those in one folder."""

_LOG_SUFFIXES = ("", ".checkpoint", ".recovery")


@dataclass
class _Shared:
    """A read-only instance, and how many calls are using it."""

    instance: duckdb.DuckDBPyConnection
    users: int = 0
    resources: Resources | None = None
    """Its present limits. Setting them again would make it give back its memory."""


_readers: dict[tuple[Path, int, Files, bool], _Shared] = {}
_idle: dict[Path, _Shared] = {}
"""At most one instance, with no file attached and so with no lock."""
_writers: Counter[Path] = Counter()
_guard = threading.Lock()


@contextmanager
def reading(
    path: Path, resources: Resources, files: Files = False, *, reuse: bool = False
) -> Iterator[Connection]:
    """Threads that read one file at the same time share an instance, and so its lock.

    With `reuse` the instance stays for the next call, which saves that 25 ms. It suits only small
    reads by our own SQL, since the instance keeps its memory and its settings.
    """
    key = path, path.stat().st_ino, files, reuse
    with _guard:
        if key not in _readers:
            if reuse and path in _idle:
                _attach(_idle[path].instance, path, "READ_ONLY")
                _readers[key] = _idle.pop(path)
            else:
                _readers[key] = _Shared(_attached(path, "READ_ONLY", files))
        shared = _readers[key]
        shared.users += 1
    try:
        with closing(shared.instance.cursor()) as cursor:
            connection = _connection(cursor, path)
            if shared.resources != resources:
                connection.limit(resources)
                shared.resources = resources
            yield connection
    finally:
        with _guard:
            shared.users -= 1
            if not shared.users:
                del _readers[key]
                _release(shared, path, reuse)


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
            connection = _connection(instance, path)
            connection.limit(resources)
            yield connection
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


def _attach(instance: duckdb.DuckDBPyConnection, path: Path, options: str) -> None:
    """An instance that is shut off from other files may still attach its own one again."""
    instance.execute(f"ATTACH {literal(str(path))} AS {_catalog(path)} (TYPE duckdb, {options})")


def _attached(path: Path, options: str, files: Files) -> duckdb.DuckDBPyConnection:
    config = {**SAFE_CONFIG, "temp_directory": str(spill_folder(path))}
    instance = duckdb.connect(config=config)
    try:
        instance.execute(FOR_VECTORS)
        _attach(instance, path, options)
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


def _connection(raw: duckdb.DuckDBPyConnection, path: Path) -> Connection:
    raw.execute(f"USE {_catalog(path)}")
    return Connection(raw)


def _catalog(path: Path) -> str:
    """The name that a stock client gives the file."""
    name = path.name.lstrip(".").partition(".")[0] or "store"
    is_reserved = name.lower() in ("main", "memory", "system", "temp")
    return identifier(f"{name}_db" if is_reserved else name)


def _release(shared: _Shared, path: Path, keep: bool) -> None:
    """Closing a file drops every POSIX lock that the process has on it, so renew the others."""
    with ExitStack() as stack:
        instance = stack.enter_context(closing(shared.instance))
        descriptors = [] if sys.platform == "win32" else _descriptors(path)
        if keep or len(descriptors) > 1:
            instance.execute(f"USE memory; DETACH {_catalog(path)}")
        if len(descriptors) > 1:
            _lock_again(path, descriptors)
        if keep:
            _close_idle()
            _idle[path] = shared
            stack.pop_all()


def _lock_again(path: Path, descriptors: list[int]) -> None:
    import fcntl

    for descriptor in descriptors:
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)


def _close_idle() -> None:
    with suppress(KeyError):
        _idle.popitem()[1].instance.close()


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
    os.register_at_fork(before=_close_idle, after_in_child=_forget_after_fork)
