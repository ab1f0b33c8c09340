"""Scratch folders beside a file, for building it before it is renamed into place."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def workspace(target: Path) -> Iterator[Path]:
    """Yield a private, empty folder on the same file system as `target`, and delete it after."""
    from filelock import FileLock

    sweep(target)
    home = Path(tempfile.mkdtemp(prefix=f".{target.name}.work-", dir=target.parent))
    try:
        with FileLock(home / "lock"):
            (home / "files").mkdir()  # only once locked, so that `sweep` cannot come between
            yield home / "files"
    finally:
        shutil.rmtree(home, ignore_errors=True)


def sweep(target: Path) -> None:
    """Delete the workspaces that killed processes left. They may hold text since removed."""
    from filelock import FileLock

    for files in target.parent.glob(f".{glob.escape(target.name)}.work-*/files"):
        with suppress(OSError), FileLock(files.parent / "lock", blocking=False):
            shutil.rmtree(files.parent)


def publish(built: Path, target: Path) -> None:
    """Rename a finished file over `target`, durably, keeping the old file's permissions."""
    with built.open("rb+") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, built)
        with suppress(OSError, AttributeError):
            os.chown(built, target.stat().st_uid, target.stat().st_gid)
    built.replace(target)
