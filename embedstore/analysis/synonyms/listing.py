"""List pairs of words by how likely one can stand for the other."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from embedstore.analysis.synonyms.candidates import Candidates, find_candidates
from embedstore.analysis.synonyms.meanings import NEIGHBORS
from embedstore.analysis.synonyms.review import Files, read_review
from embedstore.analysis.synonyms.scores import likelihoods
from embedstore.analysis.synonyms.vocabulary import Vocabulary, read_vocabulary
from embedstore.errors import UnknownWordError
from embedstore.query.unknown import explain
from embedstore.settings.base import check_choice, check_range
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.values import as_text

KINDS = ("synonym", "spelling", "abbreviation", "inflection", "related")

_LEAST_SYNONYM, _LEAST_RELATED, _LEAST_VARIANT = 0.2, 0.08, 0.3
_LEAST_OF_FUNCTION_WORD = 0.15
"""Such a word goes with any context, so its misspellings can never fit it as well."""
_INFLECTION_SHARE = 0.3
"""Of its cosine. A form means the same, but cannot take the other's place in a sentence."""
_BYTES_PER_WORD, _BYTES_PER_COMMON_WORD = 700, 40_000
"""As measured. A common word has hundreds of candidates, most of them for its short form."""

Verdicts = dict[tuple[int, int], tuple[str, float]]


@dataclass(frozen=True)
class Synonym:
    word: str
    """The one that was asked about, or else the commoner."""
    synonym: str
    kind: str
    score: float
    similarity: float | None
    """The cosine, if both have vectors."""
    word_count: int
    synonym_count: int
    together: float
    """How often they occur together, as a multiple of chance."""
    contexts: list[str]
    """The most telling of those that they share."""


def synonyms(
    store: Store,
    words: Iterable[object] | None = None,
    *,
    kinds: Iterable[str] = KINDS,
    min_count: int = 20,
    neighbors: int = NEIGHBORS,
    reviewed: Files = (),
    vectors: str | None = None,
) -> Table[Synonym]:
    """Pairs that may be interchangeable, best first: all, or those of some `words`.

    `min_count` is not asked of those words, nor of misspellings and short forms. A word's
    nearest `neighbors` are considered. Pairs in the `reviewed` files are left out.
    """
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in kinds:
        check_choice("kind", kind, KINDS)
    check_range("min_count", min_count, 1)
    check_range("neighbors", neighbors, 1)
    seen = read_review(reviewed, store.settings)
    with store.database.progress.task("Finding synonyms"):
        vocabulary = _vocabulary(store, words, min_count, set_name(vectors))
        candidates = find_candidates(store.database, vocabulary, neighbors)
        rows = _rows(vocabulary, candidates, _verdicts(vocabulary, candidates))
    rows = [row for row in rows if row.kind in kinds and not seen.has(row.word, row.synonym)]
    return Table.of(Synonym, sorted(rows, key=lambda row: (-row.score, row.word, row.synonym)))


def _vocabulary(
    store: Store, words: Iterable[object] | None, min_count: int, name: str
) -> Vocabulary:
    """A word that the corpus lacks is passed over, unless all are."""
    database, asked = store.database, None
    with database.read() as connection:
        vectors = store.cache.vectors_at(connection, name)
        if words is not None:
            given = [words] if isinstance(words, str) else map(as_text, words)
            asked = list(dict.fromkeys(Tokenizer(vectors.settings).normalize(list(given))))
        held = vectors.nbytes + connection.info().next_word_id * _BYTES_PER_WORD
        database.resources.require(held, "Finding synonyms")
        vocabulary = read_vocabulary(connection, vectors, min_count, asked)
        if asked is None:
            size = held + int(vocabulary.is_original.sum()) * _BYTES_PER_COMMON_WORD
            advice = "name some words, or raise --min-count"
            database.resources.require(size, "Finding all synonyms", advice)
        known = set(vocabulary.words if asked else ())
        unknown = [word for word in asked or () if word not in known]
        if unknown:
            reason = explain(connection, unknown[0], name, database.name)
            if unknown == asked:
                raise UnknownWordError(reason)
            if unknown[1:]:
                reason += f" Also passed over: {', '.join(unknown[1:])}."
            database.progress.notice(reason)
    return vocabulary


def _verdicts(vocabulary: Vocabulary, candidates: Candidates) -> Verdicts:
    """Each pair's kind and score. What letters show overrules what neighbours suggest."""
    verdicts: Verdicts = {}
    for kind, pairs in candidates.searches.items():
        scores = likelihoods(kind, pairs.signs)
        if kind == "synonym":
            is_listed = scores >= (_LEAST_RELATED if vocabulary.asked is None else 0)
        else:  # a rare word stands for one word at most
            best = np.zeros(len(vocabulary.words))
            np.maximum.at(best, pairs.b, scores)
            least = np.where(vocabulary.is_term[pairs.a], _LEAST_VARIANT, _LEAST_OF_FUNCTION_WORD)
            is_listed = (scores >= least) & (scores == best[pairs.b])
        listed = (each[is_listed].tolist() for each in (pairs.a, pairs.b, scores))
        for a, b, score in zip(*listed, strict=True):
            is_weak = kind == "synonym" and score < _LEAST_SYNONYM
            verdicts[min(a, b), max(a, b)] = "related" if is_weak else kind, score
    forms, words = candidates.forms, vocabulary.words
    near = candidates.searches["synonym"]  # short words' forms are found only as neighbours
    inflections = [
        (a, b)
        for a, b in zip(near.a.tolist(), near.b.tolist(), strict=True)
        if forms.has_endings(words[a], words[b])
    ]
    inflections += zip(forms.a.tolist(), forms.b.tolist(), strict=True)
    cosines = vocabulary.cosines(*np.array(inflections, np.int64).reshape(-1, 2).T)
    for (a, b), cosine in zip(inflections, cosines.tolist(), strict=True):
        share = _INFLECTION_SHARE / (1 if forms.is_sure(words[a], words[b]) else 2)
        verdicts[a, b] = "inflection", share * max(cosine, 0)
    return verdicts


def _rows(vocabulary: Vocabulary, candidates: Candidates, verdicts: Verdicts) -> list[Synonym]:
    pairs = list(verdicts)
    if vocabulary.asked is not None:
        asked = set(vocabulary.asked.tolist())
        pairs = [(a, b) if a in asked else (b, a) for a, b in pairs if a in asked or b in asked]
    firsts, seconds = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
    evidence = zip(
        pairs,
        vocabulary.cosines(firsts, seconds).tolist(),
        candidates.company.together(firsts, seconds).tolist(),
        candidates.company.shared_contexts(firsts, seconds),
        strict=True,
    )
    words, counts, rows = vocabulary.words, vocabulary.counts.tolist(), []
    for (a, b), cosine, together, contexts in evidence:
        kind, score = verdicts[min(a, b), max(a, b)]
        similarity = cosine if min(vocabulary.rows[a], vocabulary.rows[b]) >= 0 else None
        shared = [words[context] for context in contexts]
        rows.append(
            Synonym(
                words[a], words[b], kind, score, similarity, counts[a], counts[b], together, shared
            )
        )
    return rows
