"""Synonym rules for Solr and Elasticsearch."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from embedstore.errors import InputError, UsageError
from embedstore.export.files import refuse
from embedstore.query.vectors import Vectors
from embedstore.settings import CountSettings
from embedstore.settings.base import check_number, check_range
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from embedstore.analysis.synonyms.listing import Synonym
    from embedstore.analysis.synonyms.review import Files

SYNONYM_RULES = ("min_similarity", "min_count", "reject", "reviewed")

_SAFE_SCORES = {"inflection": 0.15, "spelling": 0.9}
"""What is exported unseen. No score rules out an opposite, or a short form's other senses."""
_LUCENE_STOP_WORDS = frozenset(
    """a an and are as at be but by for if in into is it no not of on or such that the their then
    there these they this to was will with""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Synonyms:
    word: str
    synonym: str
    similarity: float
    word_count: int
    synonym_count: int


def synonym_candidates(
    vectors: Vectors,
    k: int = 10,
    min_similarity: float = 0.7,
    min_count: int = 20,
    reject: Iterable[str] = (),
) -> Table[Synonyms]:
    """Pairs in which each word is among the other's nearest `k`, the most similar first.

    An entry of `reject` is a word, or two with a comma between them. This needs no store, and
    finds opposites as much as synonyms: `synonyms` ranks far better.
    """
    check_number("min_similarity", min_similarity, -1, 1)
    check_range("min_count", min_count, 1)
    is_rejected = _rejecter(reject, vectors.settings)
    words = [vectors.words[row] for row in np.flatnonzero(vectors.counts >= min_count)]
    if not vectors.settings.items:  # years, sizes and initials are alike, but mean different things
        words = [word for word in words if not re.fullmatch(r"\d.*|[a-zA-Z]", word)]
    nearest = dict(zip(words, map(dict, vectors.neighbors_many(words, k, words)), strict=True))
    candidates = []
    for word, others in nearest.items():
        for other, similarity in others.items():
            a, b = vectors.index(word), vectors.index(other)
            mutual = a < b and similarity >= min_similarity and word in nearest[other]
            if mutual and not is_rejected(word, other):
                counts = int(vectors.counts[a]), int(vectors.counts[b])
                candidates.append(Synonyms(word, other, similarity, *counts))
    candidates.sort(key=lambda pair: (-pair.similarity, pair.word, pair.synonym))
    return Table.of(Synonyms, candidates)


def ruled_synonyms(
    store: Store,
    vectors: str | None,
    limit: int | None,
    k: int | None = None,
    min_similarity: float | None = None,
    reject: Iterable[str] = (),
    **options: Any,
) -> Table[Synonym]:
    """`synonyms`, less those that the options of an export rule out."""
    from embedstore.analysis.synonyms.listing import Synonym, synonyms

    if min_similarity is not None:
        check_number("min_similarity", min_similarity, -1, 1)
    if k is not None:
        check_range("k", k, 1)
        options["neighbors"] = k
    rows = list(synonyms(store, vectors=vectors, **options))
    if min_similarity is not None:
        rows = [row for row in rows if (row.similarity or 0) >= min_similarity]
    if limit is not None:
        allowed = set(store.vectors(vectors).words[:limit])
        rows = [row for row in rows if row.word in allowed and row.synonym in allowed]
    is_rejected = _rejecter(reject, store.settings)
    return Table.of(Synonym, [row for row in rows if not is_rejected(row.word, row.synonym)])


def exported_pairs(
    store: Store, vectors: str | None, limit: int | None, reviewed: Files = (), **rules: Any
) -> list[tuple[str, str]]:
    """Those that a review accepts, or without one those that are safe."""
    from embedstore.analysis.synonyms.review import read_review

    notice = store.database.progress.notice
    if reviewed:
        if limit is not None or rules:
            raise UsageError("--reviewed exports the accepted rows, so it takes no other rule.")
        pairs = read_review(reviewed, store.settings).accepted()
        if not pairs:
            raise InputError("The review accepts no pair. Put y in the column accept.")
    else:
        rows = ruled_synonyms(store, vectors, limit, kinds=_SAFE_SCORES, **rules)
        pairs = [(row.word, row.synonym) for row in rows if row.score >= _SAFE_SCORES[row.kind]]
        notice(
            "Without --reviewed, only inflections and sure spellings are "
            "exported. For the others, mark the rows of: synonyms --csv"
        )
    dropped = sorted({word for pair in pairs for word in pair if _is_dropped(word)})
    if reviewed and dropped:
        notice(f"Left out, as Lucene would drop them and fail the file: {', '.join(dropped)}.")
    return [pair for pair in pairs if not any(map(_is_dropped, pair))]


def write_synonyms(pairs: list[tuple[str, str]], spaces: str | None, path: Path) -> int:
    """One pair per line: joining pairs into larger groups would chain unrelated words."""
    # White space around a word would be read as part of the separator.
    terms = [w if spaces is None else spaces.join(w.split()) for pair in pairs for w in pair]
    refuse(tuple(terms), r"[\n\r]|^\s|\s$")
    terms = [re.sub(r"[\\,=#]", r"\\\g<0>", term) for term in terms]
    lines = (f"{a}, {b}\n" for a, b in zip(terms[::2], terms[1::2], strict=True))
    path.write_text("".join(lines), "utf-8", newline="\n")
    return len(pairs)


def _is_dropped(term: str) -> bool:
    """Whether Lucene's standard or English analyzer would drop all or part of it."""
    parts = re.findall(r"\w+(?:['’.]\w+)*", term.lower())
    has_letters = any(each.isalpha() or each.isdecimal() for each in term)
    return not has_letters or any(
        re.sub("['’]s$", "", part) in _LUCENE_STOP_WORDS for part in parts
    )


def _rejecter(reject: Iterable[str], settings: CountSettings) -> Callable[[str, str], bool]:
    entries = [[entry.strip()] for entry in reject]
    entries += [
        [cell.strip(' "') for cell in re.split("[,;\t]", entry)[:2]] for (entry,) in entries
    ]
    words = iter(Tokenizer(settings).normalize([word for entry in entries for word in entry]))
    rejected = {frozenset([next(words) for _ in entry]) for entry in entries}
    return lambda a, b: not rejected.isdisjoint(map(frozenset, ([a], [b], [a, b])))
