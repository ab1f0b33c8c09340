"""Find collocations, and make them single tokens."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from embedstore.counting.counts import by_frequency, count
from embedstore.counting.tables import pairs_to_store, stored_tokens, summed_pairs, tokens_at_once
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Longs
from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
from embedstore.settings.base import check_number, check_range
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.tokens import unite

_ADJACENT = CountSettings(left=0, right=1, weighting="flat")
_BYTES_PER_WORD = 200


@dataclass(frozen=True)
class Phrase:
    phrase: str
    count: int
    npmi: float


def phrases(store: Store, min_count: int = 10, threshold: float = 0.5) -> Table[Phrase]:
    """Adjacent tokens by normalised PMI (Bouma 2009), best first.

    Accepted phrases are tokens too, so a second round finds longer ones.
    """
    check_range("min_count", min_count, 1)
    check_number("threshold", threshold, -1, 1)
    found, database = [], store.database
    with database.progress.task("Counting"), database.read() as connection:
        stopwords = set(connection.info().settings.stopwords)
        words, unigrams, pairs = _adjacent(connection, database.resources)
        total = unigrams.sum()
        for part in summed_pairs(connection, pairs, database.resources):
            firsts, seconds, together = map(arrays.to_numpy, part.columns)
            is_kept = (together >= min_count) & (firsts != seconds)
            firsts, seconds, together = firsts[is_kept], seconds[is_kept], together[is_kept]
            alone = np.log(unigrams[firsts] / total) + np.log(unigrams[seconds] / total)
            npmi = alone / np.log(together / total) - 1
            for at in np.flatnonzero(npmi >= threshold):
                pair = [words[firsts[at]].as_py(), words[seconds[at]].as_py()]
                if stopwords.isdisjoint(pair):
                    found.append(Phrase(" ".join(pair), int(together[at]), float(npmi[at])))
    found.sort(key=lambda each: (-round(each.npmi, 9), -each.count, each.phrase))
    return Table.of(Phrase, found)


def accept_phrases(store: Store, accepted: Iterable[str]) -> CountSettings:
    """Add to the store's phrases, by a rebuild. Refresh afterwards."""
    accepted = [accepted] if isinstance(accepted, str) else accepted
    return store.rebuild(phrases=[*store.settings.phrases, *accepted])


def _adjacent(connection: Connection, resources: Resources) -> tuple[pa.Array, Longs, str]:
    """All words, their counts, and a temporary table of rows that add up to their pairs."""
    settings = connection.info().settings
    if settings.items:
        raise UsageError("Items are stored exactly as given, so they cannot form phrases.")
    resources.require(connection.info().next_word_id * _BYTES_PER_WORD, "Finding phrases")
    # The words around a stop word are adjacent in the stored tokens, but not in the text.
    columns = "text, separator" if settings.stopwords else "tokens"
    tokenizer = Tokenizer(replace(settings, stopwords=()))
    words, unigrams = arrays.strings([]), np.zeros(0, np.int64)
    pairs = connection.temporary("storage/counts/no_pairs")
    for rows in documents.read(connection, columns, "true", tokens_at_once(resources)):
        if settings.stopwords:
            tokens = tokenizer.tokenize(rows["text"], resources, rows["separator"])
        else:
            tokens = stored_tokens(connection, rows)
        counts = count(by_frequency(tokens), _ADJACENT, resources)
        words, (_, ids) = unite([words, counts.words])
        unigrams = np.pad(unigrams, (0, len(words) - len(unigrams)))
        unigrams[ids] += counts.unigrams
        connection.insert(pairs, pairs_to_store(counts, ids))
    return words, unigrams, pairs
