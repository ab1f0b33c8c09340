"""The documents nearest to a text."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import frequency_weights
from embedstore.numeric.resources import Resources
from embedstore.numeric.top_k import top_k
from embedstore.query.cache import Cache
from embedstore.query.search.passages import passage
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_range
from embedstore.storage.conditions import select_documents
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import VectorSet, document_table, require_set
from embedstore.storage.vector_tables import document_vectors, vector_matrix
from embedstore.table import Table
from embedstore.text.tokenizer import Tokenizer

_SNIPPET_TOKENS = 30


@dataclass(frozen=True)
class Hit:
    id: str
    similarity: float
    snippet: str
    source: str
    metadata: dict[str, Any]


@dataclass(frozen=True)
class DocumentIndex:
    """The unit vectors of all documents at one moment."""

    signature: object
    ids: pa.Array
    units: Floats


def search(cache: Cache, name: str, text: str, k: int, where: str | None) -> Table[Hit]:
    check_range("k", k, 1)
    database = cache.database
    with database.read() as connection:
        vectors, index = cache.vectors_at(connection, name), cache.indexes.get(name)
        query = vectors.text_vector(text)
        if index is None or index.signature != connection.signature:
            chosen = require_set(connection, name, database.name)
            index = cache.indexes[name] = _build_index(
                connection, chosen, vectors, database.resources
            )
        return Table.of(Hit, _hits(connection, index, vectors, query, k, where, database.resources))


def _build_index(
    connection: Connection, chosen: VectorSet, vectors: Vectors, resources: Resources
) -> DocumentIndex:
    """Take what the set's table of document vectors has, and compute the rest."""
    parts = [(arrays.strings([]), np.empty((0, vectors.dim), np.float32))]
    condition = "true"
    if chosen.settings.documents:
        kept = connection.arrow(f"FROM {document_table(chosen.name)}")
        parts.append((arrays.whole(kept["id"]), vector_matrix(kept["vector"])))
        condition = f"id NOT IN (SELECT id FROM {document_table(chosen.name)})"
    ids, means = zip(
        *parts, *document_vectors(connection, vectors, condition, resources), strict=True
    )
    matrix = np.concatenate(means)
    return DocumentIndex(
        connection.signature, pa.concat_arrays(ids), arrays.unit_rows(matrix, out=matrix)
    )


def _hits(
    connection: Connection,
    index: DocumentIndex,
    vectors: Vectors,
    query: Floats,
    k: int,
    where: str | None,
    resources: Resources,
) -> list[Hit]:
    query = arrays.unit_rows(query)
    rows, scores = np.arange(len(index.ids)), index.units @ query
    if where is not None:
        selection = select_documents(connection, where)
        allowed = arrays.whole(connection.arrow(f"SELECT id FROM {selection.table}")[0])
        rows = rows[arrays.to_numpy(pc.is_in(index.ids, allowed))]
    best = rows[top_k(scores[rows], k)]
    found = arrays.table(id=index.ids.take(arrays.to_arrow(best)), similarity=scores[best])
    with connection.tables(found=found):
        hits = connection.arrow(statement("query/hits"))
    tokenizer = Tokenizer(vectors.settings)
    tokens = tokenizer.tokenize(hits["text"], resources, hits["separator"])
    words = tokens.words.to_pylist()
    known = vectors.rows(words)
    relevance = (
        np.maximum(vectors.units[known] @ query, 0) ** 3 * frequency_weights(vectors.counts)[known]
    )
    relevance[known < 0] = 0
    results = []
    for row, hit in enumerate(hits.to_pylist()):
        ids = tokens[row : row + 1].ids
        place = _densest(relevance[ids])
        snippet = passage(hit["text"], words[ids[place]], int((ids[:place] == ids[place]).sum()))
        metadata = json.loads(hit["metadata"] or "{}")
        results.append(Hit(hit["id"], hit["similarity"], snippet, hit["source"], metadata))
    return results


def _densest(relevance: Floats) -> int:
    """The most relevant token of the most relevant stretch."""
    width = min(_SNIPPET_TOKENS, len(relevance))
    start = int(np.convolve(relevance, np.ones(width), "valid").argmax())
    return start + int(relevance[start : start + width].argmax())
