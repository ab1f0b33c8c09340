"""Recount a store from its documents, and name what differs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from embedstore.counting.postings import document_counts, postings_of
from embedstore.counting.tables import recount, stored_tokens, summed_pairs, tokens_at_once
from embedstore.errors import StoreError
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.storage import counts, documents, metadata
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.statements import statement
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.tokens import unite

_NAMED = 10


@dataclass(frozen=True)
class CheckReport:
    documents: int
    differences: tuple[str, ...]
    """Sentences, at most ten of each kind. Empty if the store is sound."""

    @property
    def ok(self) -> bool:
        return not self.differences


def check(database: Database) -> CheckReport:
    with database.read() as connection, database.progress.task("Recounting"):
        size = connection.value("SELECT count(*) FROM documents")
        found = connection.run(
            "maintain/check_structure",
            digest=statement("storage/documents/digest"),
            documents=documents.all_documents(connection),
            length="len(tokens)" if connection.format_version == 1 else "octet_length(tokens) / 4",
        )
        differences = [sentence for (sentence,) in found.fetchall()]
        differences += [
            f"Metadata key '{key}': its recorded type differs from its values."
            for key in metadata.miscounted_keys(connection)[:_NAMED]
        ]
        try:
            differences += list(_retokenize(connection, database.resources))[:_NAMED]
            differences += _compare_counts(connection, database.resources)
            if connection.format_version > 1:
                differences += _compare_postings(connection, database.resources)
        except StoreError as error:
            differences.append(str(error))
    return CheckReport(size, tuple(differences))


def _retokenize(connection: Connection, resources: Resources) -> Iterator[str]:
    tokenizer = Tokenizer(connection.info().settings)
    columns = "id, coalesce(text, '') AS text, separator, tokens"
    for rows in documents.read(connection, columns, "true", tokens_at_once(resources)):
        stored = stored_tokens(connection, rows)
        fresh = tokenizer.tokenize(rows["text"], resources, rows["separator"])
        _, (stored_ids, fresh_ids) = unite([stored.words, fresh.words])
        differs = stored.lengths != fresh.lengths
        alike = np.flatnonzero(~differs)
        stored, fresh = stored.take(alike), fresh.take(alike)
        places = np.flatnonzero(stored_ids[stored.ids] != fresh_ids[fresh.ids])
        differs[alike[np.searchsorted(stored.offsets, places, side="right") - 1]] = True
        for row in np.flatnonzero(differs)[:_NAMED]:
            yield f"Document '{rows['id'][row]}': its text does not give its stored tokens."


def _compare_counts(connection: Connection, resources: Resources) -> list[str]:
    """Subtract a recount from the tables, in temporary ones, and describe what is left."""
    words, pairs = (
        connection.temporary("maintain/no_words"),
        connection.temporary("storage/counts/no_pairs"),
    )
    for part in recount(connection, "true", resources):
        connection.insert(words, part.word_table())
        connection.insert(pairs, (-part).renumbered(counts.word_ids(connection, part.words)))
    kept = "recounted.documents" if connection.format_version == 1 else "stored.documents"
    query = statement("maintain/check_words", recounted=words, documents=kept)
    differences = connection.column(query)
    source = f"(FROM {counts.ALL_PAIRS} UNION ALL FROM {pairs})"
    left = [part[:_NAMED] for part in summed_pairs(connection, source, resources) if len(part)]
    if left:
        with connection.tables(excess=pa.concat_tables(left)[:_NAMED]):
            unit = {"weight_unit": connection.info().settings.weight_unit}
            differences += connection.column(statement("maintain/check_pairs"), unit)
    return differences


def _compare_postings(connection: Connection, resources: Resources) -> list[str]:
    recounted = connection.temporary("maintain/no_postings")
    for rows in documents.read(connection, "tokens", "true", tokens_at_once(resources)):
        tokens, numbers = stored_tokens(connection, rows), arrays.to_numpy(rows["number"])
        word_ids = counts.word_ids(connection, tokens.words)
        connection.insert(
            recounted, postings_of(tokens, document_counts(tokens), word_ids, numbers)
        )
    return connection.column(statement("maintain/check_postings", recounted=recounted))
