"""Where compiled kernels are kept. The cache only saves time, so no failure of it is an error."""

import hashlib
import os
import pickle
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching, serialize


def cache_for(function: Callable[..., Any]) -> Any:
    """A numba cache in the first folder that is writable and safe, or one that keeps nothing."""
    try:
        return _Cache(function)
    except (RuntimeError, OSError):  # numba's "no locator available"
        return caching.NullCache()


def _is_safe(folder: Path) -> bool:
    """Whether only this account and root can change what a resolved folder holds."""
    if sys.platform == "win32":  # its permissions are not in the mode
        return True
    for each in (*reversed(folder.parents), folder):
        status = each.lstat()
        mode = status.st_mode
        if status.st_uid not in (0, os.geteuid()):
            return False
        shared = mode & stat.S_IWOTH or (mode & stat.S_IWGRP and not _is_own_group(status.st_gid))
        # In a sticky folder such as /tmp, others can add entries but not replace ours.
        if shared and (each == folder or not mode & stat.S_ISVTX):
            return False
        if not mode & (stat.S_IXGRP | stat.S_IXOTH):  # nobody else gets any further
            return True
    return True


def _is_own_group(group_id: int) -> bool:
    """Many systems give each account a group of its own, and let that write by default."""
    import grp
    import pwd

    try:
        group, user = grp.getgrgid(group_id), pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return False
    return group.gr_name == user and set(group.gr_mem) <= {user}


class _SafeLocator:
    """Makes numba pass over a folder that others can write: loading a cache runs its code."""

    _cache_path: str

    def ensure_cache_path(self) -> None:
        super().ensure_cache_path()  # type: ignore[misc]
        folder = Path(self._cache_path).resolve()
        if not _is_safe(folder):
            raise PermissionError(f"Another account can write to {folder}.")
        self._cache_path = str(folder)  # a link could be pointed elsewhere later


class _Chosen(_SafeLocator, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """In NUMBA_CACHE_DIR."""


class _BesideSource(_SafeLocator, caching.InTreeCacheLocator):  # type: ignore[misc]
    """In the package's __pycache__."""


class _AtHome(_SafeLocator, caching.UserWideCacheLocator):  # type: ignore[misc]
    """In the user's cache folder."""


class _Temporary(_AtHome):
    """For an account without a home, which would otherwise compile in every command."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        account = "" if sys.platform == "win32" else os.geteuid()
        self._root = Path(tempfile.gettempdir(), f"embedstore-kernels-{account}")
        self._cache_path = str(self._root / self.get_suitable_cache_subpath(file))

    def ensure_cache_path(self) -> None:
        self._root.mkdir(mode=0o700, exist_ok=True)
        if not _is_safe(self._root.parent.resolve() / self._root.name):
            raise PermissionError(f"{self._root} is not this account's own.")
        super().ensure_cache_path()


class _Entries(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Entries carry a checksum, because damaged machine code would crash the process."""

    _locator_classes = (_Chosen, _BesideSource, _AtHome, _Temporary)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"checked-{super().get_filename_base(fullname, abiflags)}"

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, context: Any, entry: tuple[bytes, bytes]) -> Any:
        checksum, data = entry
        if hashlib.sha256(data).digest() != checksum:
            raise ValueError("A cached kernel is damaged.")
        return super().rebuild(context, pickle.loads(data))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Entries

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # saving reads the index too, so it could never mend it
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, say
            super().save_overload(signature, compiled)
