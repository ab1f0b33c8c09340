"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import BATCH_BYTES, Source
from embedstore.ingest.readers.records import Columns
from embedstore.text.decoding import seekable


def read_parquet(stream: IO[bytes], source: Source) -> Iterator[Columns]:
    import pyarrow.parquet as pq

    with seekable(stream, source.name) as data:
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
