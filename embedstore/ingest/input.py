"""What readers yield, and the limits that all of them share."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

import pyarrow as pa
from numpy.typing import NDArray

from embedstore.errors import InputError
from embedstore.numeric import arrays

MAX_DOCUMENT_BYTES = 256 * 2**20
BATCH_BYTES = 8 * 2**20
"""How much a reader yields at a time. Less costs a query's overhead more often, and more memory."""

Identity = Literal["given", "path", "content", "fresh"]
"""A document is known by the user's id; by its file's path; by its source, its text and which copy
of that it is; or by an id that is new on every add."""


@dataclass(frozen=True)
class Source:
    name: str
    """For messages: the path as the user would write it."""
    stored: str
    """For the store: the path relative to the store's folder."""
    origin: str
    """What the user named: `posts.csv`, `posts/`, `<stdin>`, `<python>` or `<sql ...>`."""
    identity: Identity
    """That of rows without an id."""
    folder: str | None = None
    """For a file that was found in a folder or an archive: its subfolder there, perhaps empty."""

    @classmethod
    def unnamed(cls, label: str, identity: Identity = "fresh") -> Self:
        return cls(label, label, label, identity)


@dataclass(frozen=True)
class Documents:
    """Rows that were all read in the same way.

    The table has `row` (the place in the source, from 1), `source`, and `text`, which may be lists
    of tokens. It may have `id`, `piece` (1, 2... within a split record), `metadata` and `events`.
    """

    source: Source
    table: pa.Table
    identity: Identity
    split: str = "file"
    are_baskets: bool = False
    """Whether they came from a list column or a group, which makes a new store hold items."""

    @classmethod
    def of(
        cls, source: Source, rows: NDArray[Any], text: pa.Array, split: str = "file", **others: Any
    ) -> Self:
        sources = arrays.repeated(source.stored, len(rows))
        table = arrays.table(row=rows, source=sources, text=text, **others)
        return cls(source, table, "given" if "id" in others else source.identity, split)


@dataclass(frozen=True)
class Whole:
    """What a file that is one document holds."""

    text: str
    metadata: dict[str, str] = field(default_factory=dict)


class UnreadableError(InputError):
    """A file gives no text. In a folder it is skipped and named, and the others are still read."""


class NoTextLayerError(UnreadableError):
    """A PDF holds only pictures."""


@dataclass(frozen=True)
class Note:
    """A sentence for the user on how the input was read."""

    text: str
    is_skip: bool = False
    """Whether it names a file that gave no text."""


@dataclass(frozen=True)
class Coverage:
    """What was looked at, and with what result. It decides what a sync may remove.

    Sources are spelled as the store remembers them, and a folder's ends in a slash.
    """

    origins: tuple[str, ...] = ()
    """Even those without rows."""
    formats: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    blank: tuple[Source, ...] = ()
    """Without even a header, as a failed export leaves them."""
    empty_folders: tuple[str, ...] = ()

    @classmethod
    def united(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        values: dict[str, Any] = {
            kind.name: tuple(each for part in parts for each in getattr(part, kind.name))
            for kind in fields(cls)
        }
        return cls(**values)


Input = Documents | Note | Coverage


def skipped(source: Source, cause: InputError) -> list[Input]:
    return [Note(f"Skipped: {cause}", is_skip=True), Coverage(skipped=(source.stored,))]
