"""Synonym rules for Solr and Elasticsearch, from words that are each other's neighbours."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from embedstore.export.files import refuse
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_number, check_range
from embedstore.table import Table

SYNONYM_RULES = ("min_similarity", "min_count", "reject")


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

    An entry of `reject` is a word, or two with a comma between them. Review the result:
    opposites share their contexts as much as synonyms do.
    """
    check_number("min_similarity", min_similarity, -1, 1)
    check_range("min_count", min_count, 1)
    entries = [[entry.strip()] for entry in reject]
    entries += [
        [cell.strip(' "') for cell in re.split("[,;\t]", entry)[:2]] for (entry,) in entries
    ]
    found_rows = iter(vectors.rows(word for entry in entries for word in entry).tolist())
    rejected = {frozenset([next(found_rows) for _ in entry]) for entry in entries}
    words = [vectors.words[row] for row in np.flatnonzero(vectors.counts >= min_count)]
    if not vectors.settings.items:  # years, sizes and initials are alike, but mean different things
        words = [word for word in words if not re.fullmatch(r"\d.*|[a-zA-Z]", word)]
    nearest = dict(zip(words, map(dict, vectors.neighbors_many(words, k, words)), strict=True))
    candidates = []
    for word, others in nearest.items():
        for other, similarity in others.items():
            a, b = vectors.index(word), vectors.index(other)
            mutual = a < b and similarity >= min_similarity and word in nearest[other]
            if mutual and not rejected & {frozenset([a]), frozenset([b]), frozenset([a, b])}:
                counts = int(vectors.counts[a]), int(vectors.counts[b])
                candidates.append(Synonyms(word, other, similarity, *counts))
    candidates.sort(key=lambda pair: (-pair.similarity, pair.word, pair.synonym))
    return Table.of(Synonyms, candidates)


def write_synonyms(vectors: Vectors, path: Path, k: int, rules: dict[str, Any]) -> int:
    """One pair per line: joining pairs into larger groups would chain unrelated words."""
    pairs = [(each.word, each.synonym) for each in synonym_candidates(vectors, k, **rules)]
    # White space around a word would be read as part of the separator.
    refuse(tuple(word for pair in pairs for word in pair), r"[\n\r]|^\s|\s$")
    lines = (
        ", ".join(re.sub(r"[\\,=#]", r"\\\g<0>", word) for word in pair) + "\n" for pair in pairs
    )
    path.write_text("".join(lines), "utf-8", newline="\n")
    return len(pairs)
