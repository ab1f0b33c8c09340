"""Scratch folders beside a file, for building it before it is renamed into place."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def workspace(target: Path) -> Iterator[Path]:
    """Yield a private, empty folder on the same file system as `target`, and delete it after."""
    from filelock import FileLock

    sweep(target.parent)
    home = target.with_name(f".{target.name}.work-{os.urandom(4).hex()}")
    try:
        home.mkdir(mode=0o700)
        with FileLock(home / "lock"):
            (home / "files").mkdir()  # only once locked, so that `sweep` cannot come between
            yield home / "files"
    finally:
        shutil.rmtree(home, ignore_errors=True)


@contextmanager
def traced_workspace(target: Path, store: Path) -> Iterator[Path]:
    """A workspace for a store's contents that, after a kill, a sweep beside the store finds."""
    with ExitStack() as stack:
        with suppress(OSError):  # a store that cannot be written cannot be erased either
            trace = stack.enter_context(workspace(store)).with_name("elsewhere")
            trace.write_bytes(os.fsencode(target.parent))
        yield stack.enter_context(workspace(target))


def sweep(folder: Path) -> None:
    """Delete the workspaces that killed processes left. They may hold text since removed."""
    from filelock import FileLock

    for files in folder.glob(".*.work-*/files"):
        lock, trace = files.with_name("lock"), files.with_name("elsewhere")
        with suppress(OSError):
            if not lock.is_file():
                continue
            FileLock(lock, blocking=False).acquire().lock.release()  # fails while it is in use
            elsewhere = Path(os.fsdecode(trace.read_bytes())) if trace.exists() else None
            shutil.rmtree(files.parent)
            if elsewhere:
                sweep(elsewhere)


def publish(built: Path, target: Path) -> None:
    """Rename a finished file over `target`, durably, keeping the old file's permissions."""
    with built.open("rb+") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, built)
        old = target.stat()
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):  # only root may do the second
            with suppress(OSError, AttributeError):
                os.chown(built, *owner)
    built.replace(target)
