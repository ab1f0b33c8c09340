"""The keywords that every way of adding takes."""

from collections.abc import Sequence
from typing import TypedDict


class AddOptions(TypedDict, total=False):
    text: str | Sequence[str] | None
    id: str | None
    split: str | None
    group: str | None
    order: str | None
    format: str | None
    encoding: str | None
    delimiter: str | None
    quotes: bool | None
    sheet: str | None
    source: str | None
    sync: bool
    append: bool
    replace: bool
    duplicates: str | None
    dry_run: bool
    scheduler: str | None
