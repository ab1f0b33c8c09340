"""What every reader yields, and the options and limits that all of them share."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import pyarrow as pa

from embedstore.errors import UsageError
from embedstore.settings.base import check_choice

MAX_DOCUMENT_BYTES = 256 * 2**20
BATCH_BYTES = 8 * 2**20
FORMATS = ("text", "csv", "tsv", "json", "jsonl", "parquet", "excel")

_TABLES = {"csv", "tsv", "json", "jsonl", "parquet", "excel", "Python's values", "a query"}
_FORMATS_BY_OPTION = {
    "text": _TABLES,
    "id": _TABLES,
    "format": set(FORMATS),
    "encoding": {"text", "csv", "tsv", "json", "jsonl"},
    "delimiter": {"csv", "tsv"},
    "quotes": {"csv", "tsv"},
    "sheet": {"excel"},
}

Split = Literal["line", "paragraph", "file"]

# given: the user's own id. path: a file's path. content: source, text and which copy of it.
# fresh: a new id on every add.
Identity = Literal["given", "path", "content", "fresh"]

ROWS = pa.schema(
    [
        ("id", pa.large_string()),  # null under the identities `content` and `fresh`
        ("piece", pa.int32()),  # 1, 2, ... within a split record that has an id; otherwise null
        ("text", pa.large_string()),  # valid UTF-8; null if empty or if `tokens` is given
        ("tokens", pa.large_list(pa.large_string())),  # null unless the row came as a list
        ("events", pa.large_list(pa.large_string())),  # a mark for each token of a group
        ("metadata", pa.large_string()),  # a JSON object, or null
        ("source", pa.large_string()),  # the file, relative to the store's folder, or the origin
        ("row", pa.int64()),  # the line or row in the source, from 1, for messages
    ]
)


@dataclass(frozen=True)
class Batch:
    """About `BATCH_BYTES` of rows in the schema `ROWS`, all read in the same way."""

    rows: pa.Table
    identity: Identity
    origin: str
    """What the user named: `posts.csv`, `posts/`, `<stdin>`, `<python>` or `<sql ...>`."""
    split: Split
    """`file` if records were left whole."""
    named: bool = False
    """Whether the rows' source is a name that the user gave."""


@dataclass(frozen=True)
class ReadOptions:
    """How to find documents in a source. Whatever is left unset is inferred."""

    text: tuple[str, ...] = ()
    id: str | None = None
    split: Split | None = None
    group: str | None = None
    order: str | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    sheet: str | None = None
    append: bool | None = None

    def __post_init__(self) -> None:
        if self.split is not None:
            check_choice("split", self.split, get_args(Split))
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        if self.order and not self.group:
            raise UsageError("--order needs --group.")
        if self.group and (self.id or self.split or len(self.text) > 1):
            raise UsageError("--group takes one --text column, and neither --id nor --split.")
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise UsageError(f"The delimiter must be one character, not {self.delimiter!r}.")

    def refuse_unused(self, formats: set[str]) -> None:
        """An option that had no effect on any of the `formats` read was probably a mistake."""
        for name, needed in _FORMATS_BY_OPTION.items():
            if formats and getattr(self, name) not in (None, ()) and not formats & needed:
                raise UsageError(f"--{name} does not apply to {' or '.join(sorted(formats))}.")


@dataclass
class ReadLog:
    """What the readers have to tell once their batches are used up."""

    origins: list[str] = field(default_factory=list)
    """Every origin that was read, even one without rows. A folder's ends in a slash."""
    notes: list[str] = field(default_factory=list)
    """How the input was read, as sentences for the user."""
    formats: set[str] = field(default_factory=set)
    """Those of the files that were read."""
    skipped: list[str] = field(default_factory=list)
    """What a folder holds but was not read, as the store would remember it."""
    blank: dict[str, str] = field(default_factory=dict)
    """Sources without even a header, as a failed export leaves them, and their given names."""
    empty_folders: list[str] = field(default_factory=list)
    baskets: bool = False
    """Whether the rows came from a list column or `group`, which makes a new store hold items."""

    def extend(self, other: "ReadLog") -> None:
        self.origins += other.origins
        self.formats |= other.formats
        self.blank |= other.blank
        self.baskets |= other.baskets
        for note in other.notes:
            self.note(note)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes and len(self.notes) < 20:
            self.notes.append(sentence)
