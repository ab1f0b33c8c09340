"""The results of a search."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from embedstore.table import Table, Tabular


@dataclass(frozen=True)
class Hit:
    id: str
    similarity: float
    """The cosine of the document's and the query's mean vectors; 0 if either has none."""
    snippet: str
    source: str
    metadata: dict[str, Any]
    score: float
    """What the hits are ordered by. It compares only those of one query."""
    marks: list[tuple[int, int]]
    """The start and stop of each match in the snippet, in characters."""

    def marked(self, before: str = "**", after: str = "**") -> str:
        """The snippet with its matches marked. It is not escaped for HTML."""
        text = self.snippet
        for start, stop in reversed(self.marks):
            text = f"{text[:start]}{before}{text[start:stop]}{after}{text[stop:]}"
        return text


_COLUMNS = tuple(field.name for field in fields(Hit))


class Hits(Table[Hit]):
    """Best first. Words that the corpus lacks are in `corrected` or `ignored`, as `notices` say."""

    def __init__(
        self,
        hits: Iterable[Hit],
        corrected: Mapping[str, str],
        ignored: Iterable[str],
        notices: Iterable[str],
    ) -> None:
        super().__init__(_COLUMNS, hits)
        self.corrected, self.ignored, self.notices = dict(corrected), tuple(ignored), tuple(notices)


class Searches(Tabular, list[Hits]):
    """The hits for each of the `queries`. As one table it has `query` and the hits' columns."""

    def __init__(self, queries: Iterable[str], hits: Iterable[Hits]) -> None:
        super().__init__(hits)
        self.queries = tuple(queries)

    def table(self) -> Table[Any]:
        pairs = zip(self.queries, self, strict=True)
        rows = [(query, *row) for query, hits in pairs for row in hits.values()]
        return Table.from_tuples(("query", *_COLUMNS), rows)
