"""Run the tokeniser's SQL over columns of text."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import QueryError, UsageError, require
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_PHRASES, MAX_TOKEN_LENGTH
from embedstore.storage.connection import SAFE_CONFIG, Connection, translated_errors
from embedstore.storage.statements import statement
from embedstore.text import values
from embedstore.text.macros import tokenizer_macros
from embedstore.text.tokens import Tokens, encode

_BULK_BYTES = 2**18
_TASK_BYTES = 2**22
_ONE_COLUMN = "Give texts or lists of tokens: one column, not whole records."


@dataclass(frozen=True)
class Tokenizer:
    """Cheap to make, and safe to share between threads."""

    settings: CountSettings

    def normalize(self, words: Sequence[str]) -> list[str]:
        """Spell words as the corpus does, so that `Paris` finds `paris`."""
        return list(self._normalize(arrays.strings(words)).to_pylist())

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
            return Tokenizer(_for_lists(self.settings))._normalize(words)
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
            sizes = arrays.to_numpy(pc.binary_length(pieces)) + 16
            tasks = balanced_slices(sizes, _TASK_BYTES) or [slice(0, 0)]
            return Tokens.concatenated(
                resources.map(lambda rows: self._split_now(pieces[rows], separator), tasks)
            )

        boundaries = separator or self._boundaries()
        if not boundaries or texts.nbytes < _BULK_BYTES:
            return split_each(texts)
        from embedstore.text.chunks import split_by_chunks

        return split_by_chunks(texts, boundaries, split_each, resources)

    def _boundaries(self) -> str:
        """ASCII characters that are never part of a token, and have no effect on their sides."""
        if self.settings.pattern or self.settings.tokenizer == "icu":
            return ""
        if self.settings.tokenizer == "whitespace":
            return " \t\n\r"
        return "".join(c for c in map(chr, range(128)) if not c.isalnum() and c != "'")

    def _split_now(self, texts: pa.ChunkedArray, separator: str | None) -> Tokens:
        if separator is not None:
            given = Tokens.of(pc.split_pattern(texts, separator))
            words, ids = encode(self._normalize(given.words))
            empty = arrays.to_numpy(pc.binary_length(words)) == 0
            return Tokens(words, ids[given.ids], given.offsets).without(empty)
        if self.settings.tokenizer == "icu":
            return _segment(self._normalize(texts))
        return Tokens.of(self._select("_store.split(text)", texts))

    def _normalize(self, texts: pa.Array | pa.ChunkedArray) -> pa.Array:
        return arrays.whole(self._select("_store.normalize(text)", texts))

    def _select(self, expression: str, texts: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
        return select(f"SELECT {expression} FROM batch", arrays.table(text=texts), self.settings)[0]


def normalized_settings(settings: CountSettings, resources: Resources) -> CountSettings:
    """Spell stop words and phrases as their tokens will be, and make sure the tokeniser runs."""
    plain = Tokenizer(_for_lists(settings))
    if len(settings.phrases) > MAX_PHRASES:
        raise UsageError(f"A store takes {MAX_PHRASES:,} phrases, not {len(settings.phrases):,}.")
    try:
        phrases = plain.tokenize(["test", *settings.phrases], resources).to_lists()[1:]
    except QueryError as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"The pattern {settings.pattern} is not valid RE2. {cause}") from error
    for phrase, tokens in zip(settings.phrases, phrases, strict=True):
        if len(tokens) < 2:
            raise UsageError(f"{phrase!r} is not a phrase: it must have two tokens or more.")
    return replace(
        settings,
        stopwords=tuple(sorted(set(plain.normalize(settings.stopwords)))),
        phrases=tuple(sorted({" ".join(tokens) for tokens in phrases})),
    )


def _for_lists(settings: CountSettings) -> CountSettings:
    """The settings by which stop words and phrases themselves are read."""
    keep_case = settings.keep_case and not settings.lists_ignore_case
    return replace(settings, stopwords=(), phrases=(), keep_case=keep_case, lists_ignore_case=False)


def select(query: str, batch: pa.Table, settings: CountSettings | None = None) -> pa.Table:
    """Run a query over the table `batch`, on this thread, with the macros for tokens and PMI."""
    shared = _macro_database(replace(settings or CountSettings(), stopwords=(), phrases=()))
    with translated_errors(), closing(shared.cursor()) as cursor:
        cursor.execute("SET enable_progress_bar = false")
        cursor.register("batch", batch)
        return Connection(cursor).arrow(query)


@lru_cache(maxsize=8)
def _macro_database(settings: CountSettings) -> duckdb.DuckDBPyConnection:
    # With no threads of its own it survives a fork. Callers bring their threads.
    config = {**SAFE_CONFIG, "threads": 1, "temp_directory": ""}
    with translated_errors():
        database = duckdb.connect(config=config)
        database.execute(
            f"CREATE SCHEMA _store; {statement('storage/schema/pmi')} {tokenizer_macros(settings)}"
        )
    return database


def _segment(texts: pa.Array) -> Tokens:
    """Find words with ICU's rules and dictionaries, leaving out spaces and punctuation."""
    breakers = require("icu4py.breakers", packages="icu4py", purpose="The icu tokenizer")
    segments = [list(breakers.WordBreaker(text, "root")) for text in texts.to_pylist()]
    offsets = arrays.offsets_of(np.fromiter(map(len, segments), np.int64, len(segments)))
    tokens = Tokens(*encode(arrays.strings(s for each in segments for s in each)), offsets)
    wordlike = arrays.to_numpy(pc.match_substring_regex(tokens.words, r"[\pL\pN]"))
    too_long = arrays.to_numpy(pc.utf8_length(tokens.words)) > MAX_TOKEN_LENGTH
    return tokens.without(too_long | ~wordlike)
