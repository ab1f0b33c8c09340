"""What a user asked for, in the corpus's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.query.search.lexicon import Lexicon
from embedstore.settings.searching import PROSE_WORDS
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.text.tokenizer import Tokenizer

MAX_CHARACTERS = 100_000
_QUOTED = re.compile(r'["“„]([^"“”„]*)["”“]')
_LIKE_WORDS = 30
"""How many of a document's words stand for it. More take longer, and blur its subject."""


@dataclass
class Query:
    words: list[str]
    """In order. Each is in the corpus."""
    phrases: list[slice] = field(default_factory=list)
    """The runs of `words` that a document must have."""
    is_possible: bool = True
    corrected: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    has_loose_quotes: bool = False
    has_empty_phrase: bool = False
    like: NDArray[np.int32] | None = None
    """The tokens of a document that `words` stand for. Their order then means nothing."""
    excluded: list[int] = field(default_factory=list)
    """That document's numbers."""


def parse(texts: Sequence[str], lexicon: Lexicon, resources: Resources) -> list[Query]:
    for text in texts:
        if not isinstance(text, str):
            raise UsageError(f"Give a query as a string, not {text!r:.40}.")
        if len(text) > MAX_CHARACTERS:
            raise UsageError(f"A query takes {MAX_CHARACTERS:,} characters, not {len(text):,}.")
    cut = _cut(texts, lexicon, resources)
    meanings = _meanings({word for parts in cut for part in parts for word in part}, lexicon)
    return [_query(parts, meanings, lexicon) for parts in cut]


def like(connection: Connection, name: str, lexicon: Lexicon) -> Query:
    """The query for a stored document, or for all pieces of a split one."""
    selection, missing = documents.select_ids(connection, arrays.strings([name]))
    if missing:
        raise UsageError(f"No document has the id {name!r}.")
    parts = list(documents.read(connection, "tokens", selection.condition))
    tokens = np.concatenate([documents.token_ids(part["tokens"])[0] for part in parts])
    numbers = [number for part in parts for number in part["number"].to_pylist()]
    ids, counts = np.unique(tokens, return_counts=True)
    # A word that no other document has would find nothing.
    spread = lexicon.documents[ids]
    weights = np.log1p(counts) * np.log1p(lexicon.total_documents / spread) * (spread > 1)
    ranked = sorted(zip((-weights).tolist(), lexicon.spell(ids), strict=True))
    return Query([word for _, word in ranked[:_LIKE_WORDS]], like=tokens, excluded=numbers)


def _cut(texts: Sequence[str], lexicon: Lexicon, resources: Resources) -> list[list[list[str]]]:
    """Each text's tokens, in parts that are by turns outside and inside quotes."""
    is_items = lexicon.settings.items
    parts = [[text] if is_items else _QUOTED.split(text) for text in texts]
    flat = [part for each in parts for part in each]
    tokens = iter(Tokenizer(lexicon.settings).tokenize(flat, resources).to_lists())
    cut = [[next(tokens) for _ in each] for each in parts]
    if is_items:  # whose names may have spaces
        names = Tokenizer(lexicon.settings).normalize(texts)
        for at in lexicon.alike(names)[0]:
            cut[at] = [[names[at]]]
    return cut


def _meanings(words: set[str], lexicon: Lexicon) -> dict[str, str | None]:
    """For each word its spelling in the corpus, a correction, or None."""
    folded = {word: lexicon.folded(word) for word in words}
    known = {word: word for word in folded.values() if word in lexicon.phrases_with}
    known |= lexicon.usual_spellings(list(set(folded.values())))
    return {word: known.get(plain) or lexicon.correct(plain) for word, plain in folded.items()}


def _query(parts: list[list[str]], meanings: dict[str, str | None], lexicon: Lexicon) -> Query:
    is_prose = sum(map(len, parts[::2])) > PROSE_WORDS
    query = Query([], has_loose_quotes=is_prose and any(parts[1::2]))
    for at, part in enumerate(parts):
        words, is_phrase = [], at % 2 == 1 and not is_prose
        for word in part:
            if (meaning := meanings[word]) is None:
                query.ignored.append(word)
                query.is_possible &= not is_phrase
                continue
            words.append(meaning)
            if lexicon.folded(meaning) != lexicon.folded(word):
                query.corrected[word] = meaning
        start = len(query.words)
        query.words += _joined(words, lexicon)
        query.has_empty_phrase |= is_phrase and not part
        if is_phrase and words:
            query.phrases.append(slice(start, len(query.words)))
    return query


def _joined(words: list[str], lexicon: Lexicon) -> list[str]:
    """With the accepted phrases that the tokeniser missed for a typing error or another case."""
    joined: list[str] = []
    for word in words:
        if joined and (phrase := lexicon.phrases.get(lexicon.folded(f"{joined[-1]} {word}"))):
            joined[-1] = phrase
        else:
            joined.append(word)
    return joined
