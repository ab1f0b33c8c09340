"""Run the tokeniser's SQL over columns of text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import UsageError, require
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_TOKEN_LENGTH
from embedstore.storage.scratch import select
from embedstore.text import spelling, values
from embedstore.text.cleaning import SIGNS, cleaning_sql
from embedstore.text.macros import CLEAN, NORMALIZE, SPLIT, tokenizer_macros
from embedstore.text.tokens import Tokens, encode

_BULK_BYTES = 2**18
"""Above this, tokenising each distinct piece once repays the import of numba."""
_TASK_BYTES = 2**22
"""Smaller tasks share out more evenly, and each pays for a query."""
_JOINERS = '.,"#*'
"""Boundaries, but not before a digit or a character beyond ASCII."""
_ONE_COLUMN = "Give texts or lists of tokens: one column, not whole records."


@dataclass(frozen=True)
class Tokenizer:
    """Cheap to make, and safe to share between threads."""

    settings: CountSettings

    def normalize(self, words: Sequence[str]) -> list[str]:
        """Spell words as the corpus does, so that `Paris` finds `paris`."""
        return spelling.normalize(words, self.settings)

    def for_lists(self) -> Tokenizer:
        """The one that reads stop words and phrases themselves."""
        keep_case = self.settings.keep_case and not self.settings.lists_ignore_case
        plain = replace(
            self.settings,
            stopwords=(),
            phrases=(),
            boilerplate=(),
            boilerplate_patterns=(),
            lists_ignore_case=False,
        )
        return Tokenizer(replace(plain, keep_case=keep_case))

    def tokenize(
        self,
        texts: Sequence[str] | pa.Array | pa.ChunkedArray,
        resources: Resources,
        separators: pa.Array | pa.ChunkedArray | None = None,
    ) -> Tokens:
        """Tokenise texts, none of them null. One with a separator is a joined list of tokens."""
        if not isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = arrays.strings(texts)
        if separators is None or separators.null_count == len(texts):
            tokens = self._split(texts, resources)
        else:
            tokens = self._split_mixed(texts, separators, resources)
        if self.settings.phrases:
            from embedstore.text.phrases import join_phrases

            tokens = join_phrases(tokens, self.settings.phrases, self._as_listed(tokens.words))
        if self.settings.stopwords:
            stopped = pc.is_in(
                self._as_listed(tokens.words), arrays.strings(self.settings.stopwords)
            )
            tokens = tokens.without(arrays.to_numpy(stopped))
        return tokens

    def tokenize_any(self, documents: Iterable[Any], resources: Resources) -> Tokens:
        """Tokenise Python's texts and token lists, as `add` would."""
        if hasattr(documents, "columns"):
            raise UsageError(_ONE_COLUMN)
        if isinstance(documents, pa.Array | pa.ChunkedArray):
            documents = documents.to_pylist()
        parts = []
        for kind, alike in groupby(documents, values.kind_of):
            if kind == "record":
                raise UsageError(_ONE_COLUMN)
            if kind == "text":
                texts = arrays.strings(each if isinstance(each, str) else "" for each in alike)
                parts.append((texts, pa.nulls(len(texts), texts.type)))
            else:
                lists = values.token_lists([list(each) for each in alike])
                parts.append(values.joined(lists, lambda row: "A list of tokens"))
        if not parts:
            return self.tokenize([], resources)
        texts, separators = map(pa.chunked_array, zip(*parts, strict=True))
        if not self.settings.items:
            values.refuse_sentences(*values.count_sentences(texts, separators))
        return self.tokenize(texts, resources, separators)

    def _as_listed(self, words: pa.Array) -> pa.Array:
        """Words as the lists of stop words and phrases would spell them."""
        if self.settings.lists_ignore_case:
            return self.for_lists()._normalize(words)
        return words

    def _split_mixed(
        self, texts: pa.ChunkedArray, separators: pa.ChunkedArray, resources: Resources
    ) -> Tokens:
        kinds = arrays.whole(separators).dictionary_encode(null_encoding="encode")
        kind_of = arrays.to_numpy(kinds.indices)
        parts = []
        for kind, separator in enumerate(kinds.dictionary.to_pylist()):
            alike = len(kinds.dictionary) == 1
            chosen = texts if alike else texts.filter(arrays.to_arrow(kind_of == kind))
            parts.append(self._split(chosen, resources, separator))
        if len(parts) == 1:
            return parts[0]
        return Tokens.concatenated(parts).take(np.argsort(np.argsort(kind_of, kind="stable")))

    def _split(
        self, texts: pa.ChunkedArray, resources: Resources, separator: str | None = None
    ) -> Tokens:
        def split_each(pieces: pa.ChunkedArray) -> Tokens:
            parts = resources.map(lambda part: self._split_now(part, separator), _tasks(pieces))
            return Tokens.concatenated(parts)

        def clean(some: pa.ChunkedArray) -> Iterator[pa.Array]:
            is_cleaned = separator is None and cleaning_sql(self.settings)
            for task in _tasks(some):
                run = arrays.whole(task).cast(pa.large_string())
                yield self._clean(run) if is_cleaned else run

        boundaries = separator or self._boundaries()
        if not boundaries or texts.nbytes < _BULK_BYTES:
            runs = resources.map(lambda task: list(clean(task)), _tasks(texts))
            return split_each(pa.chunked_array([run for each in runs for run in each]))
        from embedstore.text.chunks import split_by_chunks

        joiners = "" if separator else _JOINERS
        return split_by_chunks(texts, boundaries, joiners, clean, split_each, resources)

    def _clean(self, texts: pa.Array) -> pa.Array:
        if self.settings.boilerplate or self.settings.boilerplate_patterns:
            return arrays.whole(self._select(CLEAN, texts))
        # The macro makes the same test, but merely starting it takes a fifth of a search's time.
        chosen = pc.match_substring_regex(texts, SIGNS)
        if not chosen.true_count:
            return texts
        return pc.replace_with_mask(
            texts, chosen, arrays.whole(self._select(CLEAN, texts.filter(chosen)))
        )

    def _boundaries(self) -> str:
        """ASCII characters that are never part of a token, and have no effect on their sides."""
        if self.settings.pattern or self.settings.tokenizer == "icu":
            return ""
        if self.settings.tokenizer == "whitespace":
            return " \t\n\r"
        return "".join(c for c in map(chr, range(128)) if not c.isalnum() and c not in "'_")

    def _split_now(self, texts: pa.ChunkedArray, separator: str | None) -> Tokens:
        if separator is not None:
            given = Tokens.of(pc.split_pattern(texts, separator))
            words, ids = encode(self._normalize(given.words))
            empty = arrays.to_numpy(pc.binary_length(words)) == 0
            return Tokens(words, ids[given.ids], given.offsets).without(empty)
        if self.settings.tokenizer == "icu":
            return _segment(self._normalize(texts), self.settings)
        return Tokens.of(self._select(SPLIT, texts))

    def _normalize(self, texts: pa.Array | pa.ChunkedArray) -> pa.Array:
        return arrays.whole(self._select(NORMALIZE, texts))

    def _select(self, expression: str, texts: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
        macros = tokenizer_macros(replace(self.settings, stopwords=(), phrases=()))
        return select(f"SELECT {expression} FROM batch", arrays.table(text=texts), macros)[0]


def _tasks(texts: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    sizes = arrays.to_numpy(pc.binary_length(texts)) + 16
    return [texts[rows] for rows in balanced_slices(sizes, _TASK_BYTES)] or [texts]


def _segment(texts: pa.Array, settings: CountSettings) -> Tokens:
    """Find words with ICU's rules and dictionaries, leaving out spaces and punctuation."""
    breakers = require("icu4py.breakers", packages="icu4py", purpose="The icu tokenizer")
    segments = [list(breakers.WordBreaker(text, "root")) for text in texts.to_pylist()]
    offsets = arrays.offsets_of(np.fromiter(map(len, segments), np.int64, len(segments)))
    tokens = Tokens(*encode(arrays.strings(s for each in segments for s in each)), offsets)
    emoji = spelling.EMOJI if settings.rules > 1 else ""
    wordlike = arrays.to_numpy(pc.match_substring_regex(tokens.words, rf"[\pL\pN{emoji}]"))
    too_long = arrays.to_numpy(pc.utf8_length(tokens.words)) > MAX_TOKEN_LENGTH
    return tokens.without(too_long | ~wordlike)
