"""Cut a corpus into slices, and give each word a vector in each slice, all in one space."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.counting.counts import count, occurrences
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import Resources
from embedstore.query.vectors import Vectors
from embedstore.refresh.axes import Axes, axes_of
from embedstore.refresh.project import project
from embedstore.refresh.rows import Rows, cells_of
from embedstore.storage.conditions import select_documents
from embedstore.storage.connection import Connection
from embedstore.storage.counts import positions_by_id
from embedstore.storage.documents import token_ids
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import require_set, set_name
from embedstore.store import Store
from embedstore.text.tokens import Tokens

MAX_SLICES = 50


@dataclass(frozen=True)
class Slice:
    label: str
    records: int
    documents: int
    tokens: int


@dataclass(frozen=True)
class Sliced:
    """The chosen documents. Token ids are rows of `vectors`; other words have higher ones."""

    vectors: Vectors
    axes: Axes
    resources: Resources
    slices: list[Slice]
    ids: list[str]
    tokens: Tokens
    slice_of: NDArray[np.int64]
    record_of: NDArray[np.int64]
    stratum_of: NDArray[np.int64]

    def project(
        self, documents: NDArray[Any], rows: NDArray[Any]
    ) -> tuple[Floats, NDArray[np.int64]]:
        """Unit vectors and counts of the words at `rows`, from these documents alone."""
        tokens, settings = self.tokens.take(documents), self.vectors.settings
        counts = count(tokens, settings, self.resources)
        by_word, by_context = (totals / settings.weight_unit for totals in counts.totals)
        columns = self.columns
        cells = cells_of(counts, rows, columns, settings, self.resources)
        axes = self.axes.for_part_of_corpus(
            np.where(columns >= 0, by_context[columns], 0), by_context
        )
        words = [self.vectors.words[row] for row in rows]
        projected = project(
            axes, Rows(words, counts.unigrams[rows], by_word[rows], cells), self.resources
        )
        return arrays.unit_rows(projected, out=projected), counts.unigrams[rows]

    @cached_property
    def columns(self) -> NDArray[np.int64]:
        """The token id of each of the axes' words, or -1."""
        return arrays.positions(self.axes.words, self.vectors.words)

    def counts(self) -> NDArray[np.int64]:
        """Slices by words."""
        parts = (np.flatnonzero(self.slice_of == index) for index in range(len(self.slices)))
        known = len(self.vectors)
        return np.array([occurrences(self.tokens.take(part))[:known] for part in parts])

    def shuffled(self, random: np.random.Generator) -> NDArray[np.int64]:
        """Each document's slice, after whole records have changed places within their strata."""
        _, firsts = np.unique(self.record_of, return_index=True)
        strata = self.stratum_of[firsts]
        slice_of = np.empty(len(firsts), np.int64)
        donors = np.lexsort((random.random(len(firsts)), strata))
        slice_of[np.argsort(strata, kind="stable")] = self.slice_of[firsts][donors]
        return slice_of[self.record_of]


def read_slices(
    store: Store, by: str, where: str | None, within: str | None, vectors: str | None
) -> Sliced:
    """Documents for which `by` is NULL are in no slice."""
    name = set_name(vectors)
    if within == "":
        raise UsageError("--within is empty. Give a metadata key, or SQL over them.")
    with store.database.progress.task("Reading"), store.database.read() as connection:
        axes = axes_of(
            connection, require_set(connection, name, store.database.name), store.database.resources
        ).without_prior()
        word_vectors = store.cache.vectors_at(connection, name)
        slices, sliced = _choose(connection, by, where, within)
        table = connection.arrow(statement("analysis/sliced_tokens", sliced=sliced))
        rows = positions_by_id(connection, word_vectors.words)
    # Words without a vector still count toward the totals. In a window one id can stand for them
    # all, which is quicker. A basket's weight depends on its distinct items, so there each has one.
    others = np.flatnonzero(rows < 0)
    spare_ids = np.arange(len(others) if word_vectors.settings.baskets else 1)
    rows[others] = len(word_vectors) + spare_ids
    words = arrays.strings([*word_vectors.words, *[""] * len(spare_ids)])
    stored, offsets = token_ids(table["tokens"])
    tokens = Tokens(words, rows[stored], offsets)
    numbers = (arrays.to_numpy(table[column]) for column in ("slice", "record", "stratum"))
    ids = table["id"].to_pylist()
    return Sliced(word_vectors, axes, store.database.resources, slices, ids, tokens, *numbers)


def _choose(
    connection: Connection, by: str, where: str | None, within: str | None
) -> tuple[list[Slice], str]:
    """The slices, and a temporary table of their documents."""
    strata = select_documents(connection, where, within or "NULL")
    labels = select_documents(connection, where, by)
    sliced = connection.temporary("analysis/sliced", labels=labels.table, strata=strata.table)
    slices = [Slice(**row) for row in connection.records("analysis/slices", sliced=sliced)]
    if not 2 <= len(slices) <= MAX_SLICES:
        raise UsageError(
            f"Drift needs from 2 to {MAX_SLICES} slices, and {by} gives {len(slices):,}. "
            "Numbers can go in steps, such as year // 25 * 25."
        )
    return slices, sliced
