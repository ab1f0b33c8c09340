"""A search, from texts to hits."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from embedstore.errors import NoVectorsError
from embedstore.numeric.resources import slices
from embedstore.query.cache import LOADING, Cache
from embedstore.query.search import passages, queries
from embedstore.query.search.candidates import Filter
from embedstore.query.search.hits import Hit, Hits
from embedstore.query.search.lexicon import Lexicon, lexicon_bytes
from embedstore.query.search.queries import Query
from embedstore.query.search.ranking import BYTES_PER_TOKEN, Ranked, Ranker, depth, tokens_at_once
from embedstore.settings.base import check_choice, check_range
from embedstore.settings.searching import NEIGHBOR_WEIGHT, RANKINGS
from embedstore.storage import documents
from embedstore.storage.conditions import Condition
from embedstore.storage.connection import Connection
from embedstore.storage.postings import Index
from embedstore.storage.vector_sets import DEFAULT_SET, vector_sets
from embedstore.text.values import as_text

_MOST_QUERIES = 2048
"""In one batch. More share more postings, and hold more of them."""
_MARKED_SHARE = 0.15
"""A word much weaker than the query's strongest, such as `of`, is marked only between others."""
_MARKED_TOKENS = 60
"""On each side of a snippet's start, the tokens that it may show."""


def search(
    cache: Cache,
    name: str,
    texts: Sequence[str],
    k: int,
    where: str | None,
    ranking: str,
    like: object = None,
) -> list[Hits]:
    """The hits for each text, or else those for the document with the id `like`."""
    check_range("k", k, 1)
    check_choice("ranking", ranking, RANKINGS)
    resources = cache.database.resources
    if name not in cache.lexicons:
        with suppress(NoVectorsError):  # on a connection of their own, whose buffers are then freed
            cache.vectors(name)
    with cache.database.read(reuse=len(texts) <= 1) as connection:
        index = Index.of(connection)
        with LOADING:
            lexicon = _lexicon(cache, index, name, needs_vectors=ranking == "vectors")
        if like is None:
            asked = queries.parse(texts, lexicon, resources)
        else:
            asked = [queries.like(connection, as_text(like), lexicon)]
        admitted = None
        if where is not None:
            admitted = Filter(Condition(connection, where), lexicon.numbers)
        ranker, found = Ranker(index, lexicon, ranking, admitted, resources), []
        per_query = min(depth(ranking, k), lexicon.total_documents + 1) * (
            lexicon.mean_length + 300
        )
        resources.require(lexicon.nbytes + per_query * BYTES_PER_TOKEN, "This search", "lower -k")
        fitting = int(tokens_at_once(resources) / per_query)
        for part in slices(len(asked), min(fitting + 1, _MOST_QUERIES)):
            ranked = ranker.rank(asked[part], k)
            stored = _stored(connection, ranked)
            for query, each in zip(asked[part], ranked, strict=True):
                hits = _hits(query, each, stored, lexicon)
                notices = _notices(query, ranking, hits)
                found.append(Hits(hits, query.corrected, dict.fromkeys(query.ignored), notices))
    return found


def _lexicon(cache: Cache, index: Index, name: str, *, needs_vectors: bool) -> Lexicon:
    connection, lexicon = index.connection, cache.lexicons.get(name)
    if (
        lexicon
        and lexicon.signature == connection.signature
        and (lexicon.vectors or not needs_vectors)
    ):
        return lexicon
    vectors = None
    if needs_vectors or name != DEFAULT_SET or name in vector_sets(connection):
        vectors = cache.vectors_at(connection, name)
    cache.lexicons.pop(name, None)
    del lexicon
    size = lexicon_bytes(connection.info().next_word_id, vectors)
    cache.database.resources.require(size, "A search", "use search() in SQL")
    lexicon = cache.lexicons[name] = Lexicon(index, vectors)
    return lexicon


def _stored(connection: Connection, ranked: list[Ranked]) -> dict[int, tuple[Any, ...]]:
    numbers = np.unique(np.concatenate([each.numbers for each in ranked]))
    table = documents.fetch(connection, "id, text, source, metadata::VARCHAR", numbers)
    numbered, *columns = (column.to_pylist() for column in table.columns)
    return dict(zip(numbered, zip(*columns, strict=True), strict=True))


def _hits(
    query: Query, ranked: Ranked, stored: dict[int, tuple[Any, ...]], lexicon: Lexicon
) -> list[Hit]:
    pattern = ranked.pattern
    spelled = dict(zip(pattern.word_ids.tolist(), lexicon.spell(pattern.word_ids), strict=True))
    is_strong = pattern.strengths[pattern.terms] >= _MARKED_SHARE * pattern.strengths.max(initial=0)
    strong = set(pattern.word_ids[is_strong].tolist())
    forms = set(pattern.word_ids[pattern.weights > NEIGHBOR_WEIGHT].tolist())
    joining = {word.lower() for word in query.words}
    quoted = [" ".join(query.words[phrase]) for phrase in query.phrases]
    columns = (ranked.numbers, ranked.scores, ranked.similarities, ranked.starts)
    hits = []
    for tokens, number, score, similarity, start in zip(
        ranked.tokens, *(each.tolist() for each in columns), strict=True
    ):
        name, text, source, metadata = stored[number]
        word, occurrence = "", 0
        if start >= 0:
            word, occurrence = (
                spelled[tokens[start]],
                int(np.count_nonzero(tokens[:start] == tokens[start])),
            )
        snippet = passages.snippet(text, word, occurrence)
        shown = tokens[max(start - _MARKED_TOKENS, 0) : start + _MARKED_TOKENS].tolist()
        found = strong.intersection(shown)
        # Mere neighbours are marked only where they alone explain the hit.
        marks = passages.marks(
            snippet, [*quoted, *(spelled[each] for each in found & forms)], joining
        )
        marks = marks or passages.marks(snippet, [spelled[each] for each in found - forms], joining)
        hits.append(
            Hit(
                name,
                similarity,
                snippet,
                source,
                json.loads(metadata) if metadata else {},
                score,
                marks,
            )
        )
    return hits


def _notices(query: Query, ranking: str, hits: list[Hit]) -> list[str]:
    notices = [
        f'"{word}" is not in the corpus. Searched for "{meaning}".'
        for word, meaning in query.corrected.items()
    ]
    if query.ignored:
        words = ", ".join(f'"{word}"' for word in dict.fromkeys(query.ignored))
        outcome = "left out" if query.is_possible else "so no document has the phrase"
        notices.append(f"Not in the corpus, and {outcome}: {words}.")
    elif not query.words:
        notices.append("The query has no word that this store counts.")
    elif ranking == "vectors" and not hits and not query.phrases:
        notices.append("Only words that have vectors count in this ranking.")
    if query.has_empty_phrase and query.words:
        notices.append("A phrase was left out: it has no word that this store counts.")
    if query.has_loose_quotes:
        notices.append("The quotes were read as punctuation, because the query is long.")
    return notices
