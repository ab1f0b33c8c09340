"""Decide what a refresh must do: nothing, redo some words, or solve the axes again."""

from dataclasses import dataclass

import pyarrow as pa

from embedstore.numeric import arrays
from embedstore.settings import RefreshSettings
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import AxesState, VectorSet

_SMALL_PAIRS = 2_000_000
"""Up to here a full solve takes about a second, so there is little to save."""
_DUE_SHARE = 0.13
"""Of the tokens, added or removed since the solve. The scores slip when the axes are older."""
_STALE_SHARE = 0.15
"""Of a word's occurrences. It is above the last, so that even growth does not redo common words."""
_SURGE_FACTOR, _SURGE_COUNT = 3, 30
"""A word has surged if it grew so many times, to at least so many occurrences."""
_SURGE_SHARE = 0.002
"""Of all tokens. Every batch brings some new names, so a lower share would solve too often."""


@dataclass(frozen=True)
class Stale:
    words: pa.Table
    """New and stale words, with the columns of sql/refresh/touched.sql."""
    recounted: pa.Table
    """The `word` and `count` of the others whose count has changed."""
    lost: pa.Table


def why_full(
    connection: Connection, old: VectorSet, axes: AxesState | None, settings: RefreshSettings
) -> str | None:
    """The reason to solve again that shows without a look at the words, if there is one."""
    if not settings.is_incremental:
        return f"{'--polish' if settings.polish else settings.method} always runs in full"
    if old.settings.differences(settings).keys() - {"documents"}:
        return "the settings changed"
    sizes = counts.sizes(connection)
    if sizes.pairs + sizes.recent_pairs <= _SMALL_PAIRS:
        return "the store is small"
    if axes is None:
        return "there are no saved axes"
    share = (connection.info().tokens_changed - axes.tokens_changed) / axes.tokens
    if share > _DUE_SHARE:
        return f"{min(share, 1):.0%} of the text has changed since the last solve"
    return None


def find_stale(connection: Connection, old: VectorSet, axes: AxesState) -> Stale | None:
    """None if the new text does not fit the axes.

    A new subject's own words are one another's contexts, and the axes have no column for them, or
    one with another meaning. So its sign is that much of the text is in words that have surged.
    """
    values = {
        "name": old.name,
        "min_count": old.settings.min_count,
        "min_documents": old.settings.min_documents,
    }
    revisions = {"solved_revision": axes.revision, "refreshed_revision": old.revision}
    touched = connection.temporary("refresh/touched", values | revisions)
    surged = f"word_total > 0 AND count >= greatest({_SURGE_FACTOR} * solved_count, {_SURGE_COUNT})"
    surge = connection.value(f"SELECT sum(count - solved_count) FROM {touched} WHERE {surged}")
    if (surge or 0) > _SURGE_SHARE * axes.tokens:
        return None
    is_stale = f"coalesce(unseen > {_STALE_SHARE} * count, true)"
    recent = f"FROM {touched} WHERE is_recent AND"
    lost = arrays.table(word=arrays.strings([]))
    if (
        connection.info().tokens_changed - old.tokens_changed
        > counts.tokens(connection) - old.tokens
    ):
        lost = connection.arrow(statement("refresh/lost"), values)
    return Stale(
        connection.arrow(f"{recent} {is_stale}"),
        connection.arrow(f"SELECT word, count {recent} NOT {is_stale}"),
        lost,
    )
