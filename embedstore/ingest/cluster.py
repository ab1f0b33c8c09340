"""Run an add's reading, tokenising, counting and summing on a Dask cluster.

Tasks are pure functions of their arguments, so Dask can run them again when a worker dies. The
store is never touched from the cluster.
"""

import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from embedstore import arrays
from embedstore.counting.counts import Counts, count_in_parts
from embedstore.errors import EmbedstoreError, require
from embedstore.ingest.prepare import Step, Tokenized, tokenize_rows
from embedstore.ingest.readers import batches, read_paths
from embedstore.ingest.rows import Batch, ReadLog, ReadOptions
from embedstore.resources import Resources, balanced_slices
from embedstore.settings import CountSettings
from embedstore.tokenizer.tokens import Tokens, unite

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_REMOTE_FILE_SHARE = 0.01


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    distributed = require("distributed", packages="distributed", purpose="--scheduler")
    try:
        client = distributed.Client(
            address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=True
        )
    except (OSError, ValueError) as error:
        raise EmbedstoreError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            yield Cluster(client)
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise EmbedstoreError(f"The cluster failed, and nothing was added: {error}") from error


@dataclass(frozen=True)
class Cluster:
    client: Any

    def read(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: ReadOptions,
        log: ReadLog,
        store: Path,
        resources: Resources,
    ) -> Iterator[Batch]:
        """Several files are read a file per task, by workers that see the same file.

        The rest is streamed here, where its rows must come anyway.
        """
        given = list(paths)
        files = list(dict.fromkeys(Path(path).expanduser().resolve() for path in given))
        small = resources.spare * _REMOTE_FILE_SHARE
        if (
            options.group
            or len(files) < 2
            or not all(f.is_file() and f.stat().st_size < small for f in files)
        ):
            yield from batches(read_paths(given, options, log, store), options, log)
            return
        ahead, pending = self._slots(), deque[tuple[Any, ...]]()
        while files or pending:
            while files and len(pending) < ahead:
                arguments = files[0], _version(files.pop(0)), options, store
                pending.append((self._submit(_read_file, *arguments), arguments))
            future, arguments = pending.popleft()
            found, its_log = self._result(future) or _read_file(*arguments) or ([], None)
            if its_log is None:
                raise EmbedstoreError(
                    f"{arguments[0]} changed while it was being added. Try again."
                )
            log.extend(its_log)
            yield from found

    def prepare(
        self, chunks: Iterable[pa.Table], settings: CountSettings, resources: Resources
    ) -> Iterator[Step]:
        """As `prepare.prepare`: each chunk is cut up, and its counts are summed in a tree."""
        alone = replace(resources, threads=1)
        for rows in chunks:
            sizes = arrays.to_numpy(pc.binary_length(rows["text"])) + 16
            parts = [
                rows[part] for part in balanced_slices(sizes, sizes.sum() // self._slots() + 1)
            ]
            tokens = [self._submit(_tokenize, _packed(part), settings, alone) for part in parts]
            sums = [self._submit(_count, each, settings, alone) for each in tokens]
            while len(sums) > 1:
                sums = [self._submit(_sum, *sums[at : at + 2]) for at in range(0, len(sums), 2)]
            numbered = [self._result(each) for each in tokens]
            counts = self._result(sums[0])
            yield counts
            _, (_, *maps) = unite([counts.words, *(each.words for each in numbered)])
            for part, each, new in zip(parts, numbered, maps, strict=True):
                yield Tokenized(
                    part, Tokens(counts.words, arrays.take(new, each.ids), each.offsets)
                )

    def _slots(self) -> int:
        try:
            self.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise EmbedstoreError(
                "The Dask scheduler has no workers. Start some with: dask worker"
            ) from error
        return max(1, int(sum(self.client.nthreads().values())))

    def _submit(self, function: Any, *arguments: Any) -> Any:
        # Dask advises scattering large arguments, but scattered data dies with its worker.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.client.submit(function, *arguments, pure=False)

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                self._slots()


def _version(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _read_file(
    path: Path, version: tuple[int, int], options: ReadOptions, store: Path
) -> tuple[list[Batch], ReadLog] | None:
    if not path.is_file() or _version(path) != version:
        return None
    log = ReadLog()
    return list(batches(read_paths([path], options, log, store), options, log)), log


def _packed(rows: pa.Table) -> pa.Buffer:
    """Pickling a slice of a table would send all of its buffers."""
    rows = rows.select(["text", "separator", "source", "source_row"])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue()


def _tokenize(packed: Any, settings: CountSettings, resources: Resources) -> Tokens:
    return tokenize_rows(pa.ipc.open_stream(packed).read_all(), settings, resources)


def _count(tokens: Tokens, settings: CountSettings, resources: Resources) -> Counts:
    return _sum(*count_in_parts(tokens, settings, resources))


def _sum(*parts: Counts) -> Counts:
    return reduce(add, parts)
