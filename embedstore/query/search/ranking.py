"""Rank documents for a batch of queries, which share each read of the store."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.errors import StoreError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Ids, Longs
from embedstore.numeric.means import means
from embedstore.numeric.resources import Resources, slices
from embedstore.numeric.top_k import nearest_many
from embedstore.query.search import candidates, scores
from embedstore.query.search.candidates import Candidates, Filter
from embedstore.query.search.lexicon import Lexicon
from embedstore.query.search.queries import Query
from embedstore.query.search.reading import Findings, Pattern, examine, pattern_of
from embedstore.query.search.terms import find_matches, make_terms
from embedstore.settings.searching import NEIGHBOR_WORDS
from embedstore.storage import documents
from embedstore.storage.postings import Index

_VECTOR_CANDIDATES, _VECTOR_WORDS = 1000, 30
"""Ranking by vectors alone compares this many documents, found by this many words near the query.
More miss fewer of the highest cosines, and take longer."""
BYTES_PER_TOKEN, _BYTES_PER_POSTING = 20, 56
_MEMORY_SHARE = 0.15
"""For a batch's candidates, and again for its postings."""


@dataclass(frozen=True)
class Ranked:
    """One query's candidates, best first."""

    numbers: Longs
    scores: NDArray[Any]
    similarities: Floats
    tokens: list[Ids]
    starts: Longs
    """The token at which each one's snippet should start, or -1."""
    pattern: Pattern


@dataclass(frozen=True)
class _Read:
    """Documents by ascending number, with their tokens."""

    numbers: Ids
    ids: Ids
    offsets: Longs


def depth(ranking: str, k: int) -> int:
    """How many candidates a query needs."""
    return max(k, _VECTOR_CANDIDATES if ranking == "vectors" else scores.HEAD)


def tokens_at_once(resources: Resources) -> int:
    """Of candidates. More let queries share more reads."""
    return min(int(resources.spare * _MEMORY_SHARE) // BYTES_PER_TOKEN, 2**25)


class Ranker:
    def __init__(
        self,
        index: Index,
        lexicon: Lexicon,
        ranking: str,
        admitted: Filter | None,
        resources: Resources,
    ) -> None:
        self._index, self._lexicon, self._resources = index, lexicon, resources
        self._ranking, self._admitted = ranking, admitted
        self._is_hybrid = ranking == "hybrid" and lexicon.vectors is not None
        self._links = np.zeros(lexicon.size, np.int32)

    def rank(self, queries: list[Query], k: int) -> list[Ranked]:
        """Common words count only for a query that finds nothing by its others."""
        ranked = self._rank(queries, k, use_common=False)
        if again := [at for at, each in enumerate(ranked) if not len(each.numbers)]:
            retried = self._rank([queries[at] for at in again], k, use_common=True)
            for at, each in zip(again, retried, strict=True):
                ranked[at] = each
        return ranked

    def _rank(self, queries: list[Query], k: int, *, use_common: bool) -> list[Ranked]:
        lexicon = self._lexicon
        rows = [self._rows(query) for query in queries]
        directions = self._units(
            np.concatenate(rows), arrays.offsets_of(np.array([*map(len, rows)]))
        )
        words = [query.words for query in queries]
        if self._ranking == "vectors":
            words = [[*own, *near] for own, near in zip(words, self._near(directions), strict=True)]
        terms = make_terms(
            [word for each in words for word in each], lexicon, use_vectors=self._is_hybrid
        )
        sequences = [[terms.numbers[word] for word in each] for each in words]
        counted = [
            [term for term in each if use_common or not terms.is_common[term]] for each in sequences
        ]
        wanted = np.zeros(len(terms.is_common), bool)
        wanted[[term for each in counted for term in each]] = True
        linked = np.unique(terms.word_ids[np.repeat(wanted, np.diff(terms.offsets))])
        size = int(lexicon.documents[linked].sum()) * _BYTES_PER_POSTING
        if len(queries) > 1 and size > self._resources.spare * _MEMORY_SHARE:
            halves = queries[: len(queries) // 2], queries[len(queries) // 2 :]
            return [each for half in halves for each in self._rank(half, k, use_common=use_common)]
        self._resources.require(lexicon.nbytes + size, "This search", "use fewer common words")
        matches = find_matches(self._index, terms, wanted, lexicon, self._resources)

        patterns, phrases, pools = [], [], []
        for query, sequence, own, direction in zip(
            queries, sequences, counted, directions, strict=True
        ):
            strengths = np.zeros_like(matches.strengths)
            strengths[own] = matches.strengths[own]
            patterns.append(pattern_of(sequence[: len(query.words)], terms, strengths))
            phrases.append([pattern_of(sequence[each], terms, strengths) for each in query.phrases])
            found = candidates.word_scores(own, matches, lexicon.numbers)
            if self._ranking == "vectors" and direction.any():
                found[documents.numbers(self._index.connection)] += 1e-9  # to fill up with
            for term in {term for phrase in query.phrases for term in sequence[phrase]} & set(own):
                found = candidates.require(found, matches.with_word(term))
            pools.append(self._best(found, query, phrases[-1], k))

        read = self._read(np.unique(np.concatenate([pool.numbers for pool in pools])))
        units = self._units(arrays.take(lexicon.rows, read.ids), read.offsets)
        return [
            self._ordered(
                query,
                patterns[at],
                phrases[at],
                pools[at],
                rows[at],
                directions[at],
                read,
                units,
                k,
            )
            for at, query in enumerate(queries)
        ]

    def _best(self, found: Floats, query: Query, phrases: list[Pattern], k: int) -> Candidates:
        found[query.excluded] = 0
        if not query.is_possible:
            found[:] = 0
        tests: list[candidates.Admit] = [self._admitted] if self._admitted else []
        if phrases:
            tests.append(partial(self._have_phrases, phrases))
        return candidates.best(found, depth(self._ranking, k), tests)

    def _have_phrases(self, phrases: list[Pattern], numbers: Longs) -> NDArray[np.bool_]:
        passed = np.ones(len(numbers), bool)
        fitting = int(tokens_at_once(self._resources) / (self._lexicon.mean_length + 8))
        for part in slices(len(numbers), fitting + 1):
            read = self._read(numbers[part])
            places = np.searchsorted(read.numbers, numbers[part])
            for phrase in phrases:
                passed[part] &= self._examine(phrase, read, places).verbatim >= 0
        return passed

    def _ordered(
        self,
        query: Query,
        pattern: Pattern,
        phrases: list[Pattern],
        pool: Candidates,
        rows: Longs,
        direction: Floats,
        read: _Read,
        all_units: Floats,
        k: int,
    ) -> Ranked:
        places = np.searchsorted(read.numbers, pool.numbers.astype(np.int32))
        if query.like is not None:
            pattern = pattern._replace(sequence=pattern.sequence[:0])
        together, passages, verbatim, starts = self._examine(pattern, read, places)
        if phrases:
            starts = self._examine(phrases[0], read, places).verbatim
        starts = np.where(verbatim >= 0, verbatim, starts)
        units = all_units[places]
        cosines = units @ direction

        if self._ranking == "vectors" or not len(places):
            final = np.where(units.any(axis=1) & direction.any(), cosines, -np.inf)
        else:
            head = slice(scores.HEAD)
            final = scores.by_words(pool.scores[head], together[head], passages[head])
            if self._is_hybrid:
                coverage = 1.0 if query.like is not None else _coverage(pattern, rows)
                final = scores.with_vectors(final, units[head], cosines[head], coverage)
            final = scores.finished(final, verbatim[head] >= 0, pool.scores)
        order = np.argsort(-final, kind="stable")[: min(k, np.isfinite(final).sum())]
        bounds = zip(
            read.offsets[places[order]].tolist(),
            read.offsets[places[order] + 1].tolist(),
            strict=True,
        )
        tokens = [read.ids[start:stop] for start, stop in bounds]
        return Ranked(
            pool.numbers[order], final[order], cosines[order], tokens, starts[order], pattern
        )

    def _examine(self, pattern: Pattern, read: _Read, places: Longs) -> Findings:
        return examine(
            pattern, read.ids, read.offsets, places, self._lexicon.mean_length, self._links
        )

    def _read(self, numbers: Longs) -> _Read:
        table = documents.fetch(self._index.connection, "tokens", numbers)
        if len(table) < len(numbers):
            raise StoreError(
                "The search index lists documents that are gone. Run: embedstore rebuild"
            )
        return _Read(arrays.to_numpy(table["number"]), *documents.token_ids(table["tokens"]))

    def _rows(self, query: Query) -> NDArray[Any]:
        """Of the query's words among the vectors, or -1."""
        if query.like is not None:
            return self._lexicon.rows[query.like]
        if self._lexicon.vectors is None:
            return np.full(len(query.words), -1)
        return self._lexicon.vectors.rows(query.words)

    def _units(self, rows: NDArray[Any], offsets: Longs) -> Floats:
        """The directions of texts' mean vectors. Without vectors, they have no dimensions."""
        lexicon = self._lexicon
        if lexicon.vectors is None:
            return np.zeros((len(offsets) - 1, 0), np.float32)
        found = means(rows, offsets, lexicon.vectors.matrix, lexicon.mean_weights, self._resources)
        return arrays.unit_rows(found, out=found)

    def _near(self, directions: Floats) -> list[list[str]]:
        assert self._lexicon.vectors is not None
        units = self._lexicon.vectors.units[:NEIGHBOR_WORDS]
        ids = self._lexicon.ids_by_row[nearest_many(units, directions, _VECTOR_WORDS)[0]]
        return [self._lexicon.spell(each[each >= 0]) for each in ids]


def _coverage(pattern: Pattern, rows: Longs) -> float:
    strengths = pattern.strengths[pattern.sequence]
    return float(strengths @ (rows >= 0) / strengths.sum())
