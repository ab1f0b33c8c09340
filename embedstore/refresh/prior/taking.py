"""Take words' vectors from a set's prior, once each. What was taken outlasts the prior."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.errors import EmbedstoreError, InputError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.refresh.prior.sources import Source, open_source
from embedstore.storage import priors
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.priors import StoredPrior, Taken


@dataclass(frozen=True)
class Prior:
    set_name: str
    name: str
    source: Source | None
    """None if it is missing, or is no longer the one that the set took from."""
    stored: StoredPrior | None
    """None if the set is to start anew with it."""
    problem: str = ""

    def notices(self) -> tuple[str, ...]:
        if not self.problem:
            return ()
        return (
            f"{self.problem} The set keeps what it took from it, and new words do without. To "
            f"take it anew, refresh with --full --prior {shlex.quote(self.name)}",
        )


@dataclass(frozen=True)
class Pretrained:
    """The prior's vectors for the words of one refresh."""

    stored: StoredPrior
    taken: Taken
    notices: tuple[str, ...]

    def of(self, words: list[str]) -> Floats:
        """Zeros for a word that has none."""
        rows = np.array([self._rows.get(word, -1) for word in words], np.int64)
        matrix = np.zeros((len(words), self.stored.dim), np.float32)
        matrix[rows >= 0] = self.taken.matrix[rows[rows >= 0]]
        return matrix

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.taken.words)}


def find_prior(
    database: Database, connection: Connection, set_name: str, name: str, is_named: bool
) -> Prior:
    """A prior that has changed is followed only if the user has just named it."""
    stored = priors.stored_prior(connection, set_name)
    try:
        source = open_source(name, database, None if is_named or not stored else stored.path)
    except EmbedstoreError as error:
        if is_named or stored is None:
            raise
        return Prior(set_name, name, None, stored, f"The prior is missing. {error}")
    if stored and stored.fingerprint == source.fingerprint:
        return Prior(set_name, name, source, stored)
    if is_named or stored is None:
        return Prior(set_name, name, source, None)
    return Prior(set_name, name, None, stored, f"The prior {name} has changed.")


def read_prior(
    connection: Connection, prior: Prior | None, words: pa.Table
) -> Callable[[], Pretrained | None]:
    """Read what the set took for these words. The result gets the rest, and needs no lock."""
    if prior is None:
        return lambda: None
    taken = Taken([], np.empty((0, 0), np.float16))
    if prior.stored:
        taken = priors.read_taken(connection, prior.set_name, words, prior.stored.dim)
    return lambda: _take(prior, taken, words["word"].to_pylist())


def _take(prior: Prior, taken: Taken, words: list[str]) -> Pretrained:
    asked = set(taken.words)
    new = [word for word in words if word not in asked]
    if prior.stored and not (new and prior.source):
        return Pretrained(prior.stored, taken, prior.notices())
    assert prior.source
    try:
        found = prior.source.read(new)
    except EmbedstoreError as error:
        if prior.stored is None:
            raise
        failed = replace(prior, source=None, problem=f"The prior cannot be used. {error}")
        return _take(failed, taken, words)
    notices: tuple[str, ...] = ()
    stored = prior.stored
    if stored is None:
        if not found:
            raise InputError(f"The prior {prior.name} has none of the corpus's words.")
        dim = len(next(iter(found.values())))
        stored = StoredPrior(prior.source.fingerprint, dim, str(prior.source.path))
        notices = (f"The prior has {len(found):,} of the {len(words):,} words.",)
    matrix = np.concatenate([taken.matrix.reshape(-1, stored.dim), _units(new, found, stored.dim)])
    return Pretrained(stored, Taken([*taken.words, *new], matrix), notices)


def _units(words: list[str], found: dict[str, Floats], dim: int) -> NDArray[Any]:
    """Rounded as they are stored, so that first and later refreshes agree."""
    matrix = np.zeros((len(words), dim), np.float32)
    for row, word in enumerate(words):
        matrix[row] = found.get(word, 0)
    matrix[~np.isfinite(arrays.row_norms(matrix))] = 0
    return arrays.unit_rows(matrix).astype(np.float16)
