"""An immutable set of word vectors, and all the arithmetic on it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from embedstore.errors import GENSIM, UnknownWordError, UsageError, require
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import means, word_weights
from embedstore.numeric.resources import Resources, slices
from embedstore.numeric.shortlist import Shortlist
from embedstore.numeric.top_k import cos_mul, nearest_many, top_k
from embedstore.progress import Progress
from embedstore.query.neighbors import Ranking, Rankings, ranking
from embedstore.settings import CountSettings
from embedstore.settings.base import check_choice, check_range
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.values import as_text

Term = str | int | ArrayLike
"""A word, an item or a vector."""

_SHORTLIST_AFTER = 8
"""Single queries. By then more are likely, and the shortlist will repay its making."""
_SHORTLIST_CELLS = 2**21
"""A smaller matrix stays in the cache, where the exact product is as quick."""
_QUERIES_PER_TASK = 1024
"""More queries share each pass over the matrix, and their scores take more memory."""
_BYTES_PER_WORD, _BYTES_PER_NEIGHBOR = 200, 160
"""Of Python's objects."""


def vector_bytes(words: int, dim: int) -> int:
    return words * (4 * dim + _BYTES_PER_WORD)


class Vectors:
    """Word vectors that do not change with their store. They can be pickled and shared by threads.

    Words are normalised as the corpus was, so `Paris` finds `paris`. Similarity is the cosine.
    """

    def __init__(
        self,
        words: Sequence[str],
        matrix: Floats,
        counts: NDArray[np.int64],
        settings: CountSettings | None = None,
        resources: Resources | None = None,
        explain: Callable[[str], str] | None = None,
    ) -> None:
        self.words = tuple(words)
        """Most frequent first."""
        self.matrix = arrays.frozen(matrix)
        """One float32 row per word."""
        self.counts = arrays.frozen(counts)
        self.settings = settings or CountSettings()
        self._resources = resources or Resources.of()
        self._explain = explain
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._queries = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Vectors, (self.words, self.matrix, self.counts, self.settings)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.dim} dimensions>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return bool(self.rows([word])[0] >= 0)

    def __getitem__(self, words: str | int | Iterable[str | int]) -> Floats:
        """A word's vector, or a matrix for a list of words."""
        if _is_word(words):
            return self.matrix[self.index(words)]  # type: ignore[no-any-return]
        return self.matrix[self._known_rows(words)]  # type: ignore[arg-type]

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def nbytes(self) -> int:
        """About how much memory they take."""
        return vector_bytes(len(self), self.dim)

    @cached_property
    def units(self) -> Floats:
        """`matrix` with rows of length 1."""
        if np.allclose(arrays.row_norms(self.matrix), 1, rtol=0, atol=1e-5):
            return self.matrix
        self._resources.require(self.nbytes + self.matrix.nbytes, "Comparing these vectors")
        return arrays.frozen(arrays.unit_rows(self.matrix))

    @cached_property
    def word_column(self) -> Any:
        """`words` as an Arrow array."""
        return arrays.strings(self.words)

    def index(self, word: object) -> int:
        """A word's row."""
        row = self._rows.get(as_text(word))
        return int(self._known_rows([word])[0]) if row is None else row

    def rows(self, words: Iterable[object]) -> NDArray[np.int64]:
        """Each word's row, or -1."""
        given = [as_text(word) for word in words]
        rows = np.array([self._rows.get(word, -1) for word in given], np.int64)
        if len(missing := np.flatnonzero(rows < 0)):
            spelled = Tokenizer(self.settings).normalize([given[at] for at in missing])
            rows[missing] = [self._rows.get(word, -1) for word in spelled]
        return rows

    def neighbors(self, word: Term, k: int = 10, among: Iterable[object] | None = None) -> Ranking:
        """The nearest other words to a word or a vector, optionally only `among` some."""
        return self.most_similar([word], k=k, among=among)

    def neighbors_many(
        self, words: Iterable[object], k: int = 10, among: Iterable[object] | None = None
    ) -> Rankings:
        """`neighbors` for each word, far faster than a loop."""
        check_range("k", k, 1)
        rows, pool = self._known_rows(words), self._pool(among)
        listed = len(rows) * min(k, len(self)) * _BYTES_PER_NEIGHBOR
        self._resources.require(self.nbytes + listed, "This list", "ask for fewer neighbours")
        candidates, names, excluded = self.units, np.array(self.words, object), rows
        if pool is not None:
            candidates, names = candidates[pool], names[pool]
            places = np.full(len(self), -1)
            places[pool] = np.arange(len(pool))
            excluded = places[rows]

        def rankings(part: slice) -> list[Ranking]:
            found, scores = nearest_many(candidates, self.units[rows[part]], k, excluded[part])
            return [
                ranking(pair for pair in zip(found_words, values, strict=True) if pair[1] > -np.inf)
                for found_words, values in zip(names[found].tolist(), scores.tolist(), strict=True)
            ]

        parts = slices(len(rows), min(_QUERIES_PER_TASK, len(rows) // self._resources.threads + 16))
        with self._resources.blas(1):
            found = [each for part in self._resources.map(rankings, parts) for each in part]
        return Rankings((self.words[row] for row in rows), found)

    def most_similar(
        self,
        positive: Term | Iterable[Term] = (),
        negative: Term | Iterable[Term] = (),
        k: int = 10,
        among: Iterable[object] | None = None,
        rule: str = "add",
    ) -> Ranking:
        """Words near `positive` and far from `negative`, by 3CosAdd (`add`) or 3CosMul (`mul`)."""
        check_range("k", k, 1)
        check_choice("rule", rule, ("add", "mul"))
        toward, away = as_terms(positive), as_terms(negative)
        if not toward and not away:
            raise UsageError("Give at least one word.")
        terms = np.array([self._unit(term) for term in (*toward, *away)])
        asked = {self.index(term) for term in (*toward, *away) if _is_word(term)}
        pool = self._pool(among)
        if rule == "mul":
            cosines = terms @ (self.units if pool is None else self.units[pool]).T
            scores = cos_mul(cosines[: len(toward)], cosines[len(toward) :])
        else:
            query = arrays.unit_rows(terms[: len(toward)].sum(0) - terms[len(toward) :].sum(0))
            if not query.any():
                raise UsageError("The positive and negative words cancel out.")
            pool = self._likely_rows(query, k + len(asked)) if pool is None else pool
            scores = (self.units if pool is None else self.units[pool]) @ query
        best = top_k(scores, k + len(asked))
        rows = (best if pool is None else pool[best]).tolist()
        found = zip(rows, scores[best].tolist(), strict=True)
        pairs = [(self.words[row], score) for row, score in found if row not in asked]
        return ranking(sorted(pairs, key=lambda pair: (-pair[1], pair[0]))[:k])

    def analogy(
        self,
        a: Term,
        b: Term,
        c: Term,
        k: int = 10,
        among: Iterable[object] | None = None,
        rule: str = "add",
    ) -> Ranking:
        """`a` is to `b` as `c` is to the result."""
        return self.most_similar([b, c], [a], k, among, rule)

    def similarity(self, a: Term, b: Term) -> float:
        return float(self._unit(a) @ self._unit(b))

    def odd_one_out(self, words: Iterable[object]) -> str:
        """The word farthest from the mean of all."""
        rows = self._known_rows(words)
        if len(rows) < 3:
            raise UsageError("Give at least three words.")
        return self.words[rows[np.argmin(self.units[rows] @ self.units[rows].mean(axis=0))]]  # type: ignore[no-any-return]

    def rank(self, word: object, other: object) -> int:
        """The place of `other` among the neighbours of `word`, from 1."""
        scores = self.units @ self.units[self.index(word)]
        closer = scores > scores[self.index(other)]
        closer[self.index(word)] = False
        return int(closer.sum()) + 1

    def embed(
        self, texts: Iterable[str | Sequence[object]], weighting: str = "frequency"
    ) -> Floats:
        """One row per text or token list: the mean of its known words' vectors.

        `frequency` weighs common words down, and `mean` weighs all alike. A text with no known
        word gets a row of zeros.
        """
        check_choice("weighting", weighting, ("frequency", "mean"))
        if isinstance(texts, str):
            raise UsageError("embed takes a list of texts: embed([text]).")
        tokens = Tokenizer(self.settings).tokenize_any(texts, self._resources)
        rows = np.array([self._rows.get(word, -1) for word in tokens.words.to_pylist()], np.int32)
        weights = word_weights(self.counts, weighting)
        return means(rows[tokens.ids], tokens.offsets, self.matrix, weights, self._resources)

    def text_vector(self, text: str, weighting: str = "frequency") -> Floats:
        """`embed` for one text, which must have a known word."""
        if not isinstance(text, str):
            raise UsageError(f"Give one text as a string, not {text!r:.40}.")
        whole_item = self.settings.items and text in self._rows
        vector: Floats = self.embed([[text] if whole_item else text], weighting)[0]
        if not vector.any():
            tokens = Tokenizer(self.settings).tokenize([text], self._resources).to_lists()[0]
            reason = f" {self._unknown(tokens[0])}" if tokens else ""
            raise UnknownWordError(f'No word of "{text[:60]}" has a vector.{reason}')
        return vector

    def text_similarity(self, a: str, b: str, weighting: str = "frequency") -> float:
        return self.similarity(self.text_vector(a, weighting), self.text_vector(b, weighting))

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`, with the counts."""
        models = require("gensim.models", packages=GENSIM, purpose="to_gensim")
        keyed = models.KeyedVectors(self.dim)
        keyed.add_vectors(list(self.words), self.matrix.copy())
        keyed.expandos["count"] = self.counts.copy()
        return keyed

    def _known_rows(self, words: Iterable[object]) -> NDArray[np.int64]:
        given = [words] if isinstance(words, str) else list(words)
        rows = self.rows(given)
        if (rows < 0).any():
            word = as_text(given[int(np.argmin(rows))])
            raise UnknownWordError(self._unknown(Tokenizer(self.settings).normalize([word])[0]))
        return rows

    def _unknown(self, word: str) -> str:
        return self._explain(word) if self._explain else f'"{word}" has no vector.'

    def _unit(self, term: Term) -> Floats:
        if _is_word(term):
            return self.units[self.index(term)]  # type: ignore[no-any-return]
        vector = np.asarray(term)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "fiu":
            raise UsageError(
                f"Give a word or a vector of {self.dim} numbers. For lists, see neighbors_many."
            )
        if not (np.isfinite(vector).all() and vector.any()):
            raise UsageError("The vector has no direction: it is zero, or not finite.")
        return arrays.unit_rows(vector.astype(np.float32))

    def _pool(self, among: Iterable[object] | None) -> NDArray[np.int64] | None:
        if among is None:
            return None
        rows = np.unique(self.rows([among] if isinstance(among, str) else among))
        return rows[rows >= 0]

    def _likely_rows(self, query: Floats, k: int) -> NDArray[np.int64] | None:
        self._queries += 1
        if self._queries <= _SHORTLIST_AFTER or self.matrix.size < _SHORTLIST_CELLS:
            return None
        return (
            self._shortlist.candidates(query, k)
            if self._resources.fits(1.5 * self.nbytes)
            else None
        )

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.units, self._resources)


def known_among(vectors: Vectors, terms: list[Any], progress: Progress) -> list[Any]:
    """Pass over the words that have no vector, and name them. It is an error if nothing is left."""
    unknown = [term for term in terms if _is_word(term) and term not in vectors]
    if unknown and len(unknown) == len(terms):
        vectors.index(unknown[0])
    if unknown:
        progress.notice(f"Passed over, for want of a vector: {', '.join(map(as_text, unknown))}.")
    return [term for term in terms if not (_is_word(term) and term in unknown)]


def _is_word(term: object) -> bool:
    return isinstance(term, str | Real)


def as_terms(terms: Any) -> list[Term]:
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    return [terms] if _is_word(terms) or is_vector else list(terms)
