"""Python's values as texts and tokens, the same for adding and for asking."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError
from embedstore.numeric import arrays

_MARK = "\x1f"
"""Joins the tokens of a list if any of them holds a space."""


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    # By name, since pandas may be absent, or half imported by another thread.
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_text(value: object) -> str:
    """An id or an item. pandas turns whole numbers into floats as soon as one is missing."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if is_missing(value) else str(value)


def kind_of(document: object) -> Literal["text", "record", "tokens"]:
    if isinstance(document, str) or is_missing(document):
        return "text"
    if isinstance(document, Mapping):
        return "record"
    if isinstance(document, Iterable) and not isinstance(document, bytes):
        return "tokens"
    raise InputError(f"A document is a text, a list of tokens or a dict, not {document!r:.40}.")


def token_lists(documents: Sequence[list[Any]]) -> pa.Array:
    try:
        return pa.array(documents, pa.large_list(pa.large_string()))
    except pa.ArrowException, UnicodeError:  # numbers, say
        offsets = arrays.offsets_of(np.fromiter(map(len, documents), np.int64))
        tokens = (_token(token) for each in documents for token in each)
        return arrays.lists(offsets, arrays.strings(tokens))


def joined(lists: pa.Array, place: Callable[[int], str]) -> tuple[pa.Array, pa.Array]:
    """Each list as a text, and its separator. Missing tokens are left out.

    `place` says where a row came from, for a message.
    """
    space, mark = arrays.strings([" ", _MARK])
    tokens, owners = lists.flatten(), arrays.to_numpy(pc.list_parent_indices(lists))
    filled = arrays.to_numpy(
        pc.and_kleene(tokens.is_valid(), pc.binary_length(tokens).cast(pa.bool_()))
    )
    if not filled.all():
        tokens, owners = tokens.filter(arrays.to_arrow(filled)), owners[filled]
    offsets = np.searchsorted(owners, np.arange(len(lists) + 1))
    marked, sizes = pc.binary_join(arrays.lists(offsets, tokens), mark), np.diff(offsets)
    holds_mark = arrays.to_numpy(pc.count_substring(marked, _MARK)) >= np.maximum(sizes, 1)
    if holds_mark.any():
        row = int(holds_mark.argmax())
        raise InputError(f"{place(row)}: a token holds the control character U+001F.")
    spaced = pc.match_substring(marked, " ")
    texts = pc.if_else(spaced, marked, pc.binary_join(arrays.lists(offsets, tokens), space))
    separators = pc.if_else(spaced, mark, space)
    no_separators = pa.nulls(len(lists), space.type)
    return texts, pc.if_else(arrays.to_arrow(sizes > 0), separators, no_separators)


def count_sentences(texts: pa.Array, separators: pa.Array) -> tuple[int, int]:
    """How many of the `joined` lists seem to hold sentences, and how many lists there are.

    Tokens such as "New York" are fine. A list seems to hold sentences if its only token has a
    space, or if its tokens average three words.
    """
    lists = len(separators) - separators.null_count
    if not lists:
        return 0, 0
    spaced = texts.filter(pc.equal(separators, arrays.string(_MARK)))
    sizes = arrays.to_numpy(pc.count_substring(spaced, _MARK)) + 1
    spaces = arrays.to_numpy(pc.count_substring(spaced, " "))
    return int(((sizes == 1) | (spaces >= 2 * sizes)).sum()), lists


def refuse_sentences(sentences: int, lists: int) -> None:
    """In a store of text, each would become one word."""
    if sentences * 2 > lists:
        raise InputError(
            "These lists hold sentences, but each entry of a list is taken as one token. "
            'Give texts: ["a b c"], not [["a b c"]]. For names of items, use an item store.'
        )


def _token(value: object) -> str:
    if isinstance(value, list | tuple | dict | set | np.ndarray):
        raise InputError(f"A token is a string or a number, not {value!r:.40}.")
    return as_text(value)
