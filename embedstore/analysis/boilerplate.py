"""Find the lines that documents repeat, such as signatures and footers, and leave them out."""

from collections.abc import Iterable
from dataclasses import dataclass

from embedstore.settings import CountSettings
from embedstore.settings.base import check_range
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.cleaning import is_boilerplate, trimmed


@dataclass(frozen=True)
class RepeatedLine:
    line: str
    documents: int
    count: int


def boilerplate(store: Store, min_documents: int = 5) -> Table[RepeatedLine]:
    """The lines that the most documents have, apart from documents of one line."""
    check_range("min_documents", min_documents, 2)
    with store.database.progress.task("Reading"), store.database.read() as connection:
        rows = connection.records(
            "analysis/boilerplate",
            {"min_documents": min_documents},
            trimmed=trimmed("written"),
            is_boilerplate=is_boilerplate("line", connection.info().settings),
        )
    return Table.of(RepeatedLine, (RepeatedLine(**row) for row in rows))


def accept_boilerplate(
    store: Store, lines: Iterable[str] = (), patterns: Iterable[str] = ()
) -> CountSettings:
    """Leave more lines out of the counts, by a rebuild. The texts keep them. Refresh afterwards."""
    lines, patterns = ([each] if isinstance(each, str) else each for each in (lines, patterns))
    old = store.settings
    return store.rebuild(
        boilerplate=[*old.boilerplate, *lines],
        boilerplate_patterns=[*old.boilerplate_patterns, *patterns],
    )
