"""Workers read files, and keep the texts. Only the rows' keys come here, for the plan."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa

from embedstore.cluster import Cluster, Future
from embedstore.errors import EmbedstoreError, InputError
from embedstore.ingest.input import Coverage, Documents, Note
from embedstore.ingest.readers import folders
from embedstore.ingest.readers.documents import as_documents
from embedstore.ingest.readers.formats import ARCHIVES, extension
from embedstore.ingest.readers.paths import read_paths, require_paths
from embedstore.ingest.staging import Held, Keys, labelled, prepared
from embedstore.numeric.resources import Resources
from embedstore.settings import AddOptions

PIECE_BYTES = 2**25
"""The text of one task. Counting takes about 15 times as much, and smaller ones repeat more."""


@dataclass(frozen=True)
class _Stream:
    """Paths that one worker reads from start to end. They are absolute."""

    paths: list[Path]
    stamp: str
    options: AddOptions
    store: Path


@dataclass
class Piece:
    """A stretch of a stream."""

    findings: list[Note | Coverage] = field(default_factory=list)
    contents: list[pa.Table] = field(default_factory=list)
    keys: list[Keys] = field(default_factory=list)
    are_baskets: bool = False
    is_last: bool = False
    following: Iterator[Piece] | None = None
    """The open reader, which the next task takes over if it runs in the same process."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "following": None}

    def __sizeof__(self) -> int:
        """Dask goes by this when it places tasks, and when it spills."""
        return sum(each.bytes for each in self.keys)


def read_on_workers(
    cluster: Cluster, names: Iterable[str | os.PathLike[str]], options: AddOptions, store: Path
) -> Iterator[Held | Note | Coverage] | None:
    """None leaves the files to the caller, who may see them better, or else names their fault."""
    given = [Path(name).expanduser() for name in require_paths(names)]
    try:
        groups = _groups(given)
        absolute = [[path.absolute() for path in paths] for paths in groups]
        streams = [_Stream(each, _stamp(each, store), options, store) for each in absolute]
        pieces = _read_side_by_side(cluster, streams)
    except InputError, OSError:
        return None
    return (
        part
        for paths, each in zip(groups, pieces, strict=True)
        for part in _held(cluster, paths, each)
    )


def _groups(paths: list[Path]) -> list[list[Path]]:
    """Those that can be read apart. Small files go together, and one named twice is read once."""
    if any(path.is_dir() or extension(path) in ARCHIVES for path in paths):
        return [paths]  # what is skipped in one depends on the others
    distinct: dict[Path, Path] = {}
    for path in paths:
        distinct.setdefault(path.resolve(), path)
    groups: list[list[Path]] = []
    size = PIECE_BYTES
    for path in distinct.values():
        if size >= PIECE_BYTES // 4:  # they may be compressed
            groups.append([])
            size = 0
        groups[-1].append(path)
        size += path.stat().st_size
    return groups


def _read_side_by_side(cluster: Cluster, streams: list[_Stream]) -> list[list[Future]]:
    """A piece is asked for only when the last is done, so that no idle worker takes it away."""
    pieces: list[list[Future]] = [[] for _ in streams]
    waiting, running, slots = deque(range(len(streams))), deque[int](), cluster.slots()

    def carry_on(at: int) -> None:
        last = pieces[at][-1] if pieces[at] else None
        pieces[at].append(cluster.submit(_read_piece, streams[at], len(pieces[at]), last))
        running.append(at)

    while waiting or running:
        while waiting and len(running) < slots:
            carry_on(waiting.popleft())
        at = running.popleft()
        if not cluster.result(cluster.submit(_is_last, pieces[at][-1])):
            carry_on(at)
    return pieces


def _held(cluster: Cluster, paths: list[Path], pieces: list[Future]) -> Iterator[Any]:
    outlines = cluster.results(cluster.submit(_without_texts, piece) for piece in pieces)
    for piece, outline in zip(pieces, outlines, strict=True):
        for finding in outline.findings:
            yield _as_given(finding, paths) if isinstance(finding, Note) else finding
        if outline.keys:
            yield Held(piece, outline.keys, outline.are_baskets)


def _as_given(note: Note, paths: list[Path]) -> Note:
    text = note.text
    for path in paths:
        text = text.replace(str(path.absolute()), str(path))
    return replace(note, text=text)


def _stamp(paths: list[Path], store: Path) -> str:
    """Equal on two machines if both see the same files."""
    files = []
    for path in map(Path.resolve, paths):
        if path.is_dir():
            files += [path / each.place for each in folders.walk(path, store, set()) if each.open]
        else:
            files.append(path)
    states = [(str(file), (status := file.stat()).st_size, status.st_mtime_ns) for file in files]
    return sha256(ascii(states).encode()).hexdigest()


def _read_piece(stream: _Stream, index: int, last: Piece | None) -> Piece:
    following = None
    if last:
        following, last.following = last.following, None
    try:
        if following is None:  # at the start, or after a worker's death
            if _stamp(stream.paths, stream.store) != stream.stamp:
                raise InputError("it has changed, or is another file there")
            following = _pieces(stream)
            for _ in range(index):
                next(following)
        piece = next(following)
    except (EmbedstoreError, OSError) as error:
        raise InputError(f"A worker cannot read {stream.paths[0]}: {error}") from error
    piece.following = following
    return piece


def _pieces(stream: _Stream) -> Iterator[Piece]:
    piece, options = Piece(), stream.options
    records = read_paths(stream.paths, options, stream.store)
    for part in as_documents(records, options, stream.store, Resources.of()):
        if not isinstance(part, Documents):
            piece.findings.append(part)
            continue
        piece.are_baskets |= part.are_baskets
        if len(part.table):
            content, keys = prepared(labelled(part, options.source))
            piece.contents.append(content)
            piece.keys.append(keys)
        if piece.__sizeof__() >= PIECE_BYTES:
            yield piece
            piece = Piece()
    piece.is_last = True
    yield piece


def _is_last(piece: Piece) -> bool:
    return piece.is_last


def _without_texts(piece: Piece) -> Piece:
    return replace(piece, contents=[], following=None)
