"""Parquet files, a batch of rows at a time."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import BATCH_BYTES, Source
from embedstore.ingest.readers.records import Columns
from embedstore.text.decoding import read_block


def read_parquet(stream: IO[bytes], source: Source) -> Iterator[Columns]:
    import pyarrow.parquet as pq

    with _seekable(stream, source.name) as data:
        try:
            file = pq.ParquetFile(data)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups) / max(file.metadata.num_rows, 1)
            first = 1
            for batch in file.iter_batches(int(min(BATCH_BYTES / (size + 1) + 1, 2**16))):
                yield Columns.of(source, pa.Table.from_batches([batch]), first)
                first += len(batch)
        except (pa.ArrowException, OSError, EOFError) as error:
            raise InputError(f"{source.name} is damaged, or is not Parquet: {error}") from error


@contextmanager
def _seekable(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """Parquet is read from its end. A decompressor may claim to seek, but starts over or fails."""
    if isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable():
        yield stream
        return
    try:
        with tempfile.TemporaryFile() as copy:
            while block := read_block(stream, name):
                copy.write(block)
            copy.flush()
            yield copy
    except OSError as error:
        raise InputError(
            f"Cannot unpack {name} into a temporary file: {error.strerror or error}. "
            "Set TMPDIR to a folder with room for it."
        ) from error
