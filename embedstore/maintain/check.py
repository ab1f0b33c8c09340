"""Recount a store from its documents, and name what differs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from embedstore.counting.tables import ALL_PAIRS, summed_pairs
from embedstore.errors import StoreError
from embedstore.ingest.writing import recount, tokens_at_once
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.documents import name_tokens, read_documents
from embedstore.storage.statements import statement
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.tokens import Tokens, unite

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
        documents = connection.value("SELECT count(*) FROM _store.all_documents")
        found = connection.run("maintain/check_structure", digest=statement("ingest/digest"))
        differences = [sentence for (sentence,) in found.fetchall()]
        differences += [
            f"Metadata key '{key}': its recorded type differs from its values."
            for key in metadata.miscounted_keys(connection)[:_NAMED]
        ]
        try:
            differences += list(_retokenize(connection, database.resources))[:_NAMED]
            differences += _compare_counts(connection, database.resources)
        except StoreError as error:
            differences.append(str(error))
    return CheckReport(documents, tuple(differences))


def _retokenize(connection: Connection, resources: Resources) -> Iterator[str]:
    tokenizer = Tokenizer(connection.info().settings)
    columns = "id, coalesce(text, '') AS text, separator, tokens"
    for rows in read_documents(connection, columns, "true", tokens_at_once(resources)):
        stored = Tokens(*name_tokens(connection, rows["tokens"]))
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
    connection.run("maintain/check_tables")
    for counts in recount(connection, "true", resources):
        totals = dict(zip(("word_total", "context_total"), counts.totals, strict=True))
        words = arrays.table(word=counts.words, count=counts.unigrams, **totals)
        connection.insert("recounted_words", words)
        listed = arrays.table(word=counts.words, position=np.arange(len(words)))
        with connection.tables(listed=listed):
            ids = connection.arrow(statement("maintain/word_ids"))[0]
        connection.insert("recounted_pairs", (-counts).renumbered(arrays.to_numpy(ids)))
    differences = [row[0] for row in connection.run("maintain/check_words").fetchall()]
    source = f"(FROM {ALL_PAIRS} UNION ALL FROM recounted_pairs)"
    left = [part[:_NAMED] for part in summed_pairs(connection, source, resources) if len(part)]
    if left:
        with connection.tables(excess=pa.concat_tables(left)[:_NAMED]):
            scale = connection.info().settings.scale
            found = connection.run("maintain/check_pairs", {"scale": scale}).fetchall()
        differences += [row[0] for row in found]
    return differences
