"""Count each slice apart, and give every word a vector in each, all in one space."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.analysis.slices import Slice, Slicing
from embedstore.counting.counts import count, occurrences
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import Resources
from embedstore.query.vectors import Vectors, vector_bytes
from embedstore.refresh.axes import Axes, axes_of
from embedstore.refresh.project import project
from embedstore.refresh.rows import Rows, cells_of
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.counts import positions_by_id
from embedstore.storage.documents import token_ids
from embedstore.storage.vector_sets import require_set
from embedstore.store import Store
from embedstore.text.tokens import Tokens

MAX_RANKED = 20_000
"""Every shuffle projects each of these words again."""
_BYTES_PER_TOKEN, _BYTES_PER_COUNTED_TOKEN, _BYTES_PER_COORDINATE = 16, 50, 16


@dataclass(frozen=True)
class Sliced:
    """The chosen documents. Token ids are rows of `vectors`; other words have higher ones."""

    vectors: Vectors
    axes: Axes
    resources: Resources
    slices: list[Slice]
    numbers: NDArray[np.int32]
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


def read_sliced(store: Store, connection: Connection, slicing: Slicing, name: str) -> Sliced:
    database = store.database
    chosen = require_set(connection, name, database.name)
    tokens_held = [each.tokens for each in slicing.slices]
    points = len(slicing.slices) * min(chosen.words, MAX_RANKED) * chosen.dim
    database.resources.require(
        vector_bytes(chosen.words + 2 * min(chosen.words, chosen.settings.basis_words), chosen.dim)
        + _BYTES_PER_TOKEN * sum(tokens_held)
        + _BYTES_PER_COUNTED_TOKEN * max(tokens_held)
        + _BYTES_PER_COORDINATE * points,
        "Ranking all words",
        "compare fewer documents, with --where",
    )
    axes = axes_of(connection, chosen, database.resources).without_prior()
    word_vectors = store.cache.vectors_at(connection, name)
    table = documents.by_content(connection, np.flatnonzero(slicing.slice_of >= 0))
    rows = positions_by_id(connection, word_vectors.words)
    # Words without a vector still count toward the totals. In a window one id can stand for them
    # all, which is quicker. A basket's weight depends on its distinct items, so there each has one.
    others = np.flatnonzero(rows < 0)
    spare_ids = np.arange(len(others) if word_vectors.settings.baskets else 1)
    rows[others] = len(word_vectors) + spare_ids
    words = arrays.strings([*word_vectors.words, *[""] * len(spare_ids)])
    stored, offsets = token_ids(table["tokens"])
    tokens = Tokens(words, rows[stored], offsets)
    numbers = arrays.to_numpy(table["number"])
    # Records are numbered by content, so that shuffles do not depend on the store's history.
    _, firsts, records = np.unique(slicing.record_of[numbers], True, True)
    strata = np.unique(slicing.stratum_of[numbers], return_inverse=True)[1]
    places = slicing.slice_of[numbers], np.argsort(np.argsort(firsts))[records], strata
    return Sliced(word_vectors, axes, database.resources, slicing.slices, numbers, tokens, *places)
