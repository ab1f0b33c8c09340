"""Arrow's own files and streams, as Feather and Hugging Face's datasets save them."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import Source
from embedstore.ingest.readers.python import read_stream
from embedstore.ingest.readers.records import Columns
from embedstore.text.decoding import seekable


def read_arrow(stream: IO[bytes], source: Source) -> Iterator[Columns]:
    with seekable(stream, source.name) as data:
        try:
            data.seek(0)
            # A file is a stream between a mark and an index.
            data.seek(8 if data.read(6) == b"ARROW1" else 0)
            yield from read_stream(pa.ipc.open_stream(data), source)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{source.name} is damaged, or is not Arrow: {error}") from error
