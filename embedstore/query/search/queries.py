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
    return [_query(parts, meanings) for parts in cut]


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
    """For each word itself, a correction, or None."""
    listed = list(words)
    folded = [lexicon.folded(word) for word in listed]
    asked, _, is_same = lexicon.alike(folded)
    known = set(asked[is_same].tolist())
    return {
        word: word if at in known or plain in lexicon.phrases_with else lexicon.correct(plain)
        for at, (word, plain) in enumerate(zip(listed, folded, strict=True))
    }


def _query(parts: list[list[str]], meanings: dict[str, str | None]) -> Query:
    is_prose = sum(map(len, parts[::2])) > PROSE_WORDS
    query = Query([], has_loose_quotes=is_prose and any(parts[1::2]))
    for at, part in enumerate(parts):
        start, is_phrase = len(query.words), at % 2 == 1 and not is_prose
        for word in part:
            if (meaning := meanings[word]) is None:
                query.ignored.append(word)
                query.is_possible &= not is_phrase
                continue
            query.words.append(meaning)
            if meaning != word:
                query.corrected[word] = meaning
        if is_phrase and len(query.words) > start:
            query.phrases.append(slice(start, len(query.words)))
    return query
