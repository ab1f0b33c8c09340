"""The owner of the tables of what sets took from their priors."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import drop_prior


@dataclass(frozen=True)
class StoredPrior:
    fingerprint: str
    dim: int
    path: str
    """Where it was found. Asking Hugging Face's library takes as long as a small refresh."""


@dataclass(frozen=True)
class Taken:
    words: list[str]
    """Those that the prior has been asked for."""
    matrix: NDArray[np.float16]
    """Unit vectors, and zeros where it had none."""


def stored_prior(connection: Connection, name: str) -> StoredPrior | None:
    if connection.format_version == 1:
        return None
    query = "SELECT fingerprint, dim, path FROM _store.priors WHERE name = ?"
    rows = connection.execute(query, [name]).fetchall()
    return StoredPrior(*rows[0]) if rows else None


def read_taken(connection: Connection, name: str, words: pa.Table, dim: int) -> Taken:
    query = "SELECT word, vector FROM _store.prior_words WHERE name = ? AND word IN (FROM wanted)"
    with connection.tables(wanted=words.select(["word"])):
        rows = connection.arrow(query, [name])
    return Taken(rows["word"].to_pylist(), arrays.from_half_blobs(rows["vector"], dim))


def save_taken(connection: Connection, name: str, prior: StoredPrior, taken: Taken) -> None:
    if stored_prior(connection, name) != prior:
        drop_prior(connection, name)
        values = [name, prior.fingerprint, prior.dim, prior.path]
        connection.execute("INSERT INTO _store.priors VALUES (?, ?, ?, ?)", values)
    rows = arrays.table(word=arrays.strings(taken.words), vector=arrays.half_blobs(taken.matrix))
    with connection.tables(taken=rows):
        connection.run("storage/priors/insert", {"name": name})
