"""Find collocations, and make them single tokens."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from embedstore.counting.counts import Counts, by_frequency, count
from embedstore.counting.tables import stored_tokens
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.settings import CountSettings
from embedstore.settings.base import check_number, check_range
from embedstore.storage import documents
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.tokenizer import Tokenizer

_ADJACENT = CountSettings(left=0, right=1, weighting="flat")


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
    counts, stopwords = _adjacent(store)
    if counts is None:
        return Table.of(Phrase, [])
    firsts, seconds, together = (arrays.to_numpy(column) for column in counts.pairs.columns)
    firsts, seconds, together = (
        each[together >= min_count] for each in (firsts, seconds, together)
    )
    total = counts.unigrams.sum()
    alone = np.log(counts.unigrams[firsts] / total) + np.log(counts.unigrams[seconds] / total)
    npmi = alone / np.log(together / total) - 1
    words = counts.words.to_pylist()
    found = [
        Phrase(f"{words[firsts[at]]} {words[seconds[at]]}", int(together[at]), float(npmi[at]))
        for at in np.flatnonzero(npmi >= threshold)
        if firsts[at] != seconds[at] and not {words[firsts[at]], words[seconds[at]]} & stopwords
    ]
    found.sort(key=lambda each: (-round(each.npmi, 9), -each.count, each.phrase))
    return Table.of(Phrase, found)


def accept_phrases(store: Store, accepted: Iterable[str]) -> CountSettings:
    """Add to the store's phrases, by a rebuild. Refresh afterwards."""
    accepted = [accepted] if isinstance(accepted, str) else accepted
    return store.rebuild(phrases=[*store.settings.phrases, *accepted])


def _adjacent(store: Store) -> tuple[Counts | None, set[str]]:
    resources, total = store.database.resources, None
    with store.database.progress.task("Counting"), store.database.read() as connection:
        settings = connection.info().settings
        if settings.items:
            raise UsageError("Items are stored exactly as given, so they cannot form phrases.")
        # The words around a stop word are adjacent in the stored tokens, but not in the text.
        columns = "text, separator" if settings.stopwords else "tokens"
        tokenizer = Tokenizer(replace(settings, stopwords=()))
        for rows in documents.read(connection, columns, "true", 2**25):
            if settings.stopwords:
                tokens = tokenizer.tokenize(rows["text"], resources, rows["separator"])
            else:
                tokens = stored_tokens(connection, rows)
            counts = count(by_frequency(tokens), _ADJACENT, resources)
            total = counts if total is None else total + counts
    return total, set(settings.stopwords)
