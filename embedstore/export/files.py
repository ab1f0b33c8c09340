"""One writer per file format. A format that cannot carry a word refuses it by name."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import slices
from embedstore.query.vectors import Vectors
from embedstore.storage.vector_tables import vector_column

_ROWS_AT_ONCE = 4096
"""More rows take fewer calls, and more memory."""
_LINE_BREAKS = r"[\t\n\r]"


def write_text(vectors: Vectors, path: Path, header: bool) -> None:
    refuse(vectors.words, r"\s")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        if header:
            file.write(f"{len(vectors)} {vectors.dim}\n")
        lines = zip(vectors.words, _numbers(vectors.matrix, " "), strict=True)
        file.writelines(f"{word} {numbers}\n" for word, numbers in lines)


def write_binary(vectors: Vectors, path: Path) -> None:
    refuse(vectors.words, r"\s")
    with path.open("wb", buffering=2**20) as file:
        file.write(f"{len(vectors)} {vectors.dim}\n".encode())
        data, size = (
            vectors.matrix.astype("<f4", copy=False).reshape(-1).view(np.uint8).data,
            4 * vectors.dim,
        )
        for row, word in enumerate(vectors.words):
            file.write(f"{word} ".encode())
            file.write(data[row * size : (row + 1) * size])


def write_parquet(vectors: Vectors, path: Path) -> None:
    import pyarrow.parquet as pq

    pq.write_table(as_table(vectors), path, use_dictionary=False)


def write_numpy(vectors: Vectors, path: Path) -> None:
    """An .npz of `words`, `vectors` and `counts`; or an .npy, with a list of words beside it."""
    with path.open("wb") as file:
        if path.suffix.lower() == ".npy":
            refuse(vectors.words, _LINE_BREAKS)
            # np.save writes past the file object, and can miss that the disk is full.
            matrix = np.ascontiguousarray(vectors.matrix)
            np.lib.format.write_array_header_1_0(
                file, np.lib.format.header_data_from_array_1_0(matrix)
            )
            file.write(matrix.data)
            _write_words(vectors, path.with_suffix(".words.txt"))
        else:
            refuse(vectors.words, r"\x00$")
            np.savez(
                file, words=np.array(vectors.words), vectors=vectors.matrix, counts=vectors.counts
            )


def write_projector(vectors: Vectors, folder: Path) -> None:
    """A folder for `tensorboard --logdir`."""
    refuse(vectors.words, rf"{_LINE_BREAKS}|^\s+$")  # a blank line would not count as a label
    folder.mkdir()
    _write_words(vectors, folder / "metadata.tsv")
    with (folder / "vectors.tsv").open("w", newline="\n") as file:
        file.writelines(f"{numbers}\n" for numbers in _numbers(vectors.matrix, "\t"))
    (folder / "projector_config.pbtxt").write_text(
        'embeddings {\n  tensor_name: "vectors"\n  tensor_path: "vectors.tsv"\n'
        '  metadata_path: "metadata.tsv"\n}\n'
    )


def as_table(vectors: Vectors) -> pa.Table:
    words = arrays.strings(vectors.words)
    return arrays.table(word=words, count=vectors.counts, vector=vector_column(vectors.matrix))


def refuse(words: tuple[str, ...], pattern: str) -> None:
    if (word := next(filter(re.compile(pattern).search, words), None)) is not None:
        raise UsageError(
            f"This format cannot carry the word {word!r}. Replace its white space with "
            "--spaces _, or export to Parquet."
        )


def _write_words(vectors: Vectors, path: Path) -> None:
    path.write_text("".join(f"{word}\n" for word in vectors.words), "utf-8", newline="\n")


def _numbers(matrix: Floats, separator: str) -> Iterator[str]:
    """Each row, in the fewest digits that read back exactly."""
    for rows in slices(len(matrix), _ROWS_AT_ONCE):
        digits = arrays.to_arrow(matrix[rows].reshape(-1)).cast(pa.large_string())
        lists = arrays.lists(np.arange(0, len(digits) + 1, matrix.shape[1]), digits)
        yield from pc.binary_join(lists, arrays.string(separator)).to_pylist()
