"""The files in a folder or an archive. Nothing is unpacked to disk."""

import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from embedstore.errors import InputError
from embedstore.ingest.readers.formats import ARCHIVES, DATABASES, NOT_PROSE, extension
from embedstore.text.decoding import decompressed, open_bytes

_UNPACKED_BYTES, _UNPACKED_TIMES = 10**9, 100
"""An archive may unpack to the larger: so many bytes, or so many times its size."""
_MAILDIR = {"cur", "new", "tmp"}
_MAILDIR_MESSAGE = re.compile(r"(?:^|(?<=/))(?:cur|new)/(\d{9,}\.[^/]*?)(?:[:;!]2,\w*)?$")


@dataclass(frozen=True)
class Entry:
    place: PurePosixPath
    """Within the folder or the archive."""
    open: Callable[[str], AbstractContextManager[IO[bytes]]] | None = None
    """It takes the name for messages. None if the entry is skipped."""
    is_empty_folder: bool = False


def lasting_place(place: PurePosixPath) -> tuple[str, str]:
    """A file's path and subfolder. They stay when a Maildir renames a message as read."""
    if message := _MAILDIR_MESSAGE.search(str(place)):
        folder = place.parent.parent
        return str(folder / "cur" / message[1]), "/".join(folder.parts)
    return str(place), "/".join(place.parent.parts)


def walk(root: Path, store: Path, seen: set[Path], below: str = "") -> Iterator[Entry]:
    """Links are skipped: they could lead out of the folder, or to a file a second time."""
    folder = root / below
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    seen_before, is_maildir = len(seen), {entry.name for entry in entries} >= _MAILDIR
    for entry in entries:
        path, place = folder / entry.name, PurePosixPath(below, entry.name)
        if entry.name.startswith(f".{store.name}.") or path in seen:
            continue
        is_dir = entry.is_dir(follow_symlinks=False)
        if is_maildir:  # its folders start with a dot, and the server's indexes lie beside them
            is_wanted = (
                is_dir and entry.name != "tmp" and (entry.name[0] != "." or (path / "cur").is_dir())
            )
        else:
            is_wanted = not _is_hidden(entry.name)
        if is_wanted and is_dir:
            yield from walk(root, store, seen, str(place))
        elif (
            is_wanted
            and entry.is_file(follow_symlinks=False)
            and _may_be_text(place)
            and path != store
        ):
            seen.add(path)
            yield Entry(place, partial(open_bytes, path))
        else:
            yield Entry(place)
    is_empty = len(seen) == seen_before and not any(folder / each.name in seen for each in entries)
    if is_empty:
        yield Entry(PurePosixPath(below), is_empty_folder=True)


def unpack(path: Path, name: str) -> Iterator[Entry]:
    """Each entry must be read before the next is asked for."""
    limit = max(_UNPACKED_BYTES, _UNPACKED_TIMES * path.stat().st_size)
    is_empty = True
    for member, opener in (_zip_members if extension(path) == ".zip" else _tar_members)(
        path, name, limit
    ):
        parts = [part for part in re.split(r"[/\\]", member) if part not in ("", ".", "..")]
        place = PurePosixPath(*parts)
        if opener and parts and _may_be_text(place) and not any(map(_is_hidden, parts)):
            is_empty = False
            yield Entry(place, partial(_open_member, opener))
        else:
            yield Entry(place)
    if is_empty:
        yield Entry(PurePosixPath(), is_empty_folder=True)


_Members = Iterator[tuple[str, Callable[[], IO[bytes] | None] | None]]


def _zip_members(path: Path, name: str, limit: int) -> _Members:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if not each.is_dir()]
            _check_size(sum(each.file_size for each in members), limit, name)
            for member in sorted(members, key=lambda each: each.filename):
                is_link = member.external_attr >> 28 == 0xA
                yield member.filename, None if is_link else partial(archive.open, member)
    except (zipfile.BadZipFile, OSError, UnicodeError, NotImplementedError) as error:
        raise InputError(f"{name} is damaged, or is not a zip archive: {error}.") from error


def _tar_members(path: Path, name: str, limit: int) -> _Members:
    with open_bytes(path, name) as stream:
        try:
            with tarfile.open(fileobj=stream, mode="r|*") as archive:
                size = 0
                for member in archive:
                    _check_size(size := size + member.size + tarfile.BLOCKSIZE, limit, name)
                    if not member.isdir():
                        yield (
                            member.name,
                            partial(archive.extractfile, member) if member.isfile() else None,
                        )
                # tarfile takes a header that is cut short or damaged for the end.
                rest = archive.fileobj
                if rest.tell() < archive.offset + tarfile.BLOCKSIZE or any(rest.read(2**20)):
                    raise EOFError("it lacks its end")
        except InputError:
            raise
        except Exception as error:  # each decompressor has its own class of errors
            raise InputError(f"{name} is damaged, or is not a tar archive: {error}.") from error


def _open_member(opener: Callable[[], IO[bytes] | None], name: str) -> IO[bytes]:
    try:
        stream = opener()
    except (RuntimeError, zipfile.BadZipFile) as error:  # a password, or an unknown compression
        raise InputError(f"Cannot read {name}: {error}. Unpack it, and add the folder.") from error
    assert stream is not None
    return decompressed(stream, name)


def _check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(
            f"{name} unpacks past the limit of {limit / 10**9:,.1f} GB. If that is right, unpack "
            "it and add the folder."
        )


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _may_be_text(place: PurePosixPath) -> bool:
    is_excluded = place.suffix in DATABASES or extension(place) in (*NOT_PROSE, *ARCHIVES)
    return not is_excluded or bool(_MAILDIR_MESSAGE.search(str(place)))
