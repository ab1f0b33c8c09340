"""The owner of the tables of axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import drop_axes


@dataclass(frozen=True)
class StoredAxes:
    """sql/storage/schema/axes.sql describes these."""

    words: list[str]
    context_totals: NDArray[np.float64]
    total: float
    smoothed_total: float
    basis: Floats
    offsets: Floats
    scales: Floats
    rotation: Floats | None
    mean: Floats | None
    """None if spelling is not used. The rest are then empty."""
    usage: NDArray[np.float16]
    affixes: NDArray[np.uint64]
    affix_vectors: Floats
    blend: dict[str, Floats]
    """Empty without a prior."""


def replace_axes(
    connection: Connection, name: str, axes: StoredAxes, state: dict[str, Any]
) -> None:
    """`state` has the columns that say what they were solved on."""
    drop_axes(connection, name)
    small = {
        "offsets": axes.offsets,
        "scales": axes.scales,
        "rotation": axes.rotation,
        "mean": axes.mean,
        **axes.blend,
    }
    lists = {column: _as_list(values) for column, values in small.items()}
    values = {**state, "name": name, "total": axes.total, "smoothed_total": axes.smoothed_total}
    with connection.tables(lists=arrays.table(**lists)):
        connection.run("storage/axes/insert", values)
    words = {"word": arrays.strings(axes.words), "context_total": axes.context_totals}
    if axes.mean is not None:
        words["usage"] = arrays.half_blobs(axes.usage)
        _insert(
            connection,
            "axis_affixes",
            name,
            affix=axes.affixes,
            vector=arrays.half_blobs(axes.affix_vectors),
        )
    _insert(connection, "axis_words", name, basis=arrays.half_blobs(axes.basis), **words)


def read_axes(connection: Connection, name: str) -> StoredAxes:
    def rows(table: str) -> pa.Table:
        found = connection.arrow(f"FROM _store.{table} WHERE name = ?", [name])
        positions = arrays.to_numpy(found["position"])
        return found.sort_by("position") if (np.diff(positions) < 0).any() else found

    def numbers(column: str) -> Any:
        if row[column].null_count:
            return None
        return arrays.to_numpy(arrays.flattened(row[column])[0])

    row = connection.arrow("FROM _store.axes WHERE name = ?", [name])
    words, affixes, scales, rotation = (
        rows("axis_words"),
        rows("axis_affixes"),
        numbers("scales"),
        numbers("rotation"),
    )
    dim, blend = len(scales), {}
    if (prior_mean := numbers("prior_mean")) is not None:
        blend = {
            "own_mean": numbers("own_mean"),
            "prior_mean": prior_mean,
            "whitening": numbers("whitening").reshape(len(prior_mean), -1),
            "guess": numbers("guess").reshape(dim, -1),
            "reduction": numbers("reduction").reshape(-1, dim),
        }
    return StoredAxes(
        words["word"].to_pylist(),
        arrays.to_numpy(words["context_total"]),
        row["total"][0].as_py(),
        row["smoothed_total"][0].as_py(),
        arrays.from_half_blobs(words["basis"], dim).astype(np.float32),
        numbers("offsets"),
        scales,
        None if rotation is None else rotation.reshape(dim, dim),
        numbers("mean"),
        arrays.from_half_blobs(words["usage"], dim),
        arrays.to_numpy(affixes["affix"]),
        arrays.from_half_blobs(affixes["vector"], dim).astype(np.float32),
        blend,
    )


def _insert(connection: Connection, table: str, name: str, **columns: Any) -> None:
    rows = arrays.table(**columns)
    rows = arrays.with_columns(
        rows, name=arrays.repeated(name, len(rows)), position=np.arange(len(rows))
    )
    connection.insert(f"_store.{table}", rows)


def _as_list(values: Floats | None) -> pa.Array:
    if values is None:
        return pa.nulls(1, pa.large_list(pa.float32()))
    return arrays.lists(
        np.array([0, values.size]), arrays.to_arrow(values.astype(np.float32).ravel())
    )
