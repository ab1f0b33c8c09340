"""The options that every way of adding takes."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from embedstore.errors import UsageError
from embedstore.settings.base import Settings, check_choice, option

_TABLE_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "arrow", "excel")
FORMATS = ("text", *_TABLE_FORMATS, "baskets", "html", "mail", "subtitles", "pdf", "word")

_TABLES = {*_TABLE_FORMATS, "Python's values", "a query"}
_FORMATS_BY_OPTION = {
    "text": _TABLES,
    "id": _TABLES,
    "format": set(FORMATS),
    "encoding": {"text", "csv", "tsv", "json", "jsonl", "baskets", "html", "subtitles"},
    "html": _TABLES,
    "delimiter": {"csv", "tsv", "baskets"},
    "quotes": {"csv", "tsv", "baskets"},
    "sheet": {"excel"},
}
_CHOICES = {
    "split": ("line", "paragraph", "file"),
    "format": FORMATS,
    "duplicates": ("skip", "keep"),
}


@dataclass(frozen=True)
class AddOptions(Settings):
    """Whatever is left unset is inferred."""

    text: tuple[str, ...] = option((), "The column of text. Can repeat.", "COLUMN", kind=list[str])
    id: str | None = option(None, "The column of ids. A known id replaces its document.", "COLUMN")
    split: str | None = option(None, "What one document is.", "line|paragraph|file")
    group: str | None = option(None, "Make one basket of the rows that share this value.", "COLUMN")
    order: str | None = option(None, "The order of a group's rows.", "COLUMN")
    append: bool = option(False, "With --group: add the rows to a known group's events.")
    replace: bool = option(False, "With --group: put the rows in place of its events.")
    format: str | None = option(
        None, f"If the extension does not say: {', '.join(FORMATS)}.", "NAME"
    )
    html: bool | None = option(
        None,
        "Whether the column of text holds HTML. Found by itself otherwise.",
        flags="--html/--no-html",
    )
    encoding: str | None = option(None, "Such as cp1252. Found by itself otherwise.")
    delimiter: str | None = option(None, "Of a CSV file. Found by itself otherwise.")
    quotes: bool | None = option(
        None, "Whether a CSV or TSV file quotes values.", flags="--quotes/--no-quotes"
    )
    sheet: str | None = option(None, "Of a workbook that has several.")
    source: str | None = option(
        None, "A lasting name for a pipe, a query or a file that changes.", "NAME"
    )
    sync: bool = option(False, "Also remove the documents that a source no longer has.")
    duplicates: str | None = option(
        None, "What to do with texts that another source has.", "skip|keep"
    )
    scheduler: str | None = option(None, "Do the work on this Dask cluster.", "ADDRESS")
    dry_run: bool = option(False, "Show what would happen, and change nothing.")
    is_for_items: bool = False
    """Whether the store holds items, which decides how a list with commas is read."""

    @classmethod
    def of(cls, **options: Any) -> Self:
        given = cls.given(options)
        text = given.pop("text", ())
        if given.get("delimiter") in (r"\t", "tab"):
            given["delimiter"] = "\t"
        return cls(text=(text,) if isinstance(text, str) else tuple(text), **given)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)
        if (self.order or self.append or self.replace) and not self.group:
            raise UsageError("--order, --append and --replace need --group.")
        if self.group and (self.id or self.split or len(self.text) > 1):
            raise UsageError("--group takes one --text column, and neither --id nor --split.")
        if self.group and self.html:
            raise UsageError("--html has no effect with --group, whose items are kept as given.")
        if self.append and (self.replace or self.sync):
            raise UsageError("--append goes with neither --replace nor --sync.")
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise UsageError(f"The delimiter must be one character, not {self.delimiter!r}.")
        if self.source is not None and not re.fullmatch(r"[^<\s\0][^\0]*(?<!/)", self.source):
            raise UsageError(
                f"{self.source!r} cannot name a source: it is blank, starts with < or ends in /."
            )

    def refuse_unused(self, formats: Collection[str]) -> None:
        """An option that had no effect on any of the `formats` read was probably a mistake."""
        for name, needed in _FORMATS_BY_OPTION.items():
            if formats and getattr(self, name) not in (None, ()) and needed.isdisjoint(formats):
                raise UsageError(f"--{name} does not apply to {' or '.join(sorted(formats))}.")
