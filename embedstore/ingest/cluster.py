"""Run an add's reading, tokenising, counting and summing on a Dask cluster.

Tasks are pure functions of their arguments, so Dask can run them again when a worker dies. The
store is never touched from the cluster.
"""

import asyncio
import os
import pkgutil
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore import __version__
from embedstore.counting.counts import Counts, count_in_parts
from embedstore.errors import EmbedstoreError, InputError, require
from embedstore.ingest.counted import Counted, tokenize_rows
from embedstore.ingest.input import Input, Note
from embedstore.ingest.readers.documents import as_documents
from embedstore.ingest.readers.paths import is_pipe, read_paths
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.settings import AddOptions, CountSettings
from embedstore.text.tokens import Tokens, unite

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
"""Longer waits allow for a cluster that is starting, and report a wrong address later."""
_REMOTE_FILE_SHARE = 0.01
"""Of spare memory. A worker returns a file's rows all at once, so larger files are streamed."""
_MESSAGE_BYTES = 2**23
"""Dask warns of a task of over 10 MB, and a warning cannot be silenced for one thread alone."""
_VERSION_NAME = f"{__name__}:__version__"
"""Looking it up through this module also shows that what the tasks import is installed."""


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
        cluster = Cluster(client)
        try:
            cluster.check_scheduler()
            cluster.check_workers()
            yield cluster
        except EmbedstoreError:
            # Closing a client while it tries to reconnect makes Dask log a traceback.
            deadline = time.monotonic() + 2 * _CONNECT_SECONDS
            while client.status == "connecting" and time.monotonic() < deadline:
                time.sleep(0.1)
            raise


@dataclass(frozen=True)
class Cluster:
    client: Any
    checked_workers: set[str] = field(default_factory=set)

    def check_scheduler(self) -> None:
        with _blaming_cluster():
            try:
                version = self.client.run_on_scheduler(pkgutil.resolve_name, _VERSION_NAME)
            except (ImportError, AttributeError) as error:
                if self.client.status != "running":
                    raise
                version = error
            _require_same_version(f"scheduler at {self.client.scheduler.address}", version)

    def check_workers(self) -> int:
        """Check those that are new, and return the number of threads of all.

        A worker that cannot unpickle a task shuts down, so this sends none of our own code.
        """
        with _blaming_cluster():
            threads = self.client.nthreads()
            if new := sorted(threads.keys() - self.checked_workers):
                versions = self.client.run(
                    pkgutil.resolve_name, _VERSION_NAME, workers=new, on_error="return"
                )
                for worker, version in versions.items():
                    if not isinstance(version, OSError):  # Dask copes with a worker's death
                        _require_same_version(f"worker at {worker}", version)
                        self.checked_workers.add(worker)
            return int(sum(threads.values()))

    def read(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: AddOptions,
        store: Path,
        resources: Resources,
    ) -> Iterator[Input]:
        """Several files are read a file per task, by workers that see the same file.

        The rest is streamed here, where its rows must come anyway.
        """
        given = list(paths)
        files = deque(_distinct_files(given))
        small = resources.spare * _REMOTE_FILE_SHARE
        if (
            options.group
            or len(files) < 2
            or any(map(is_pipe, given))
            or not all(f.is_file() and f.stat().st_size < small for f in files)
        ):
            yield from as_documents(read_paths(given, options, store), options)
            return
        ahead, pending = self._slots(), deque[tuple[Path, Any]]()
        while files or pending:
            while files and len(pending) < ahead:
                file = files.popleft()
                task = self._submit(_read_file, file.absolute(), _stamp(file), options, store)
                pending.append((file, task))
            file, task = pending.popleft()
            parts = self._result(task)
            if parts is None:
                parts = as_documents(read_paths([file], options, store), options)
            for part in parts:
                if isinstance(part, Note):  # workers have other working folders, hence full paths
                    part = replace(part, text=part.text.replace(str(file.absolute()), str(file)))
                yield part

    def count_chunks(
        self, chunks: Iterable[pa.Table], settings: CountSettings, resources: Resources
    ) -> Iterator[Counted]:
        """Each chunk is cut up, and its counts are summed in a tree."""
        alone = replace(resources, threads=1)
        for rows in chunks:
            sizes = arrays.to_numpy(pc.binary_length(rows["text"])) + 16
            parts = [
                rows[part] for part in balanced_slices(sizes, sizes.sum() // self._slots() + 1)
            ]
            tokens = [self._submit(_tokenize, settings, alone, *self._sent(part)) for part in parts]
            sums = [self._submit(_count, each, settings, alone) for each in tokens]
            while len(sums) > 1:
                sums = [self._submit(_sum, *sums[at : at + 2]) for at in range(0, len(sums), 2)]
            numbered = [self._result(each) for each in tokens]
            counts = self._result(sums[0])
            _, (_, *maps) = unite([counts.words, *(each.words for each in numbered)])
            ids = [arrays.take(new, each.ids) for each, new in zip(numbered, maps, strict=True)]
            offsets = arrays.offsets_of(np.concatenate([each.lengths for each in numbered]))
            yield Counted(rows, counts, np.concatenate(ids), offsets)

    def _slots(self) -> int:
        with _blaming_cluster():
            try:
                self.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            except TimeoutError as error:
                raise EmbedstoreError(
                    "The Dask scheduler has no workers. Start some with: dask worker"
                ) from error
        return max(1, self.check_workers())

    def _sent(self, rows: pa.Table) -> list[Any]:
        """Rows as a task's arguments: a first piece, and tasks that return any further ones.

        Dask advises scattering large arguments, but scattered data dies with its worker.
        """
        packed = _packed(rows)
        first, *rest = (
            packed[at : at + _MESSAGE_BYTES] for at in range(0, len(packed), _MESSAGE_BYTES)
        )
        return [first, *(self._submit(bytes, piece) for piece in rest)]

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with _blaming_cluster():
            return self.client.submit(function, *arguments, pure=False)

    def _result(self, future: Any) -> Any:
        with _blaming_cluster():
            while True:
                try:
                    return future.result(timeout=5)
                except TimeoutError:
                    if future.status == "error":  # the task's own, which would come for ever
                        raise
                    self._slots()


@contextmanager
def _blaming_cluster() -> Iterator[None]:
    """A lost connection takes many forms in Dask, and an OSError would be put down to the store."""
    try:
        yield
    except EmbedstoreError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        cause = str(error) or type(error).__name__
        raise EmbedstoreError(f"The Dask cluster failed, and nothing was added: {cause}") from error


def _require_same_version(machine: str, version: object) -> None:
    """`version` is what the look-up returned or raised."""
    if version == __version__:
        return
    if isinstance(version, AttributeError):
        problem = "has an older embedstore"
    elif isinstance(version, BaseException):
        problem = f"cannot import embedstore ({version})"
    else:
        problem = f"has embedstore {version}"
    raise EmbedstoreError(
        f"The Dask {machine} {problem}. Install embedstore {__version__} there, and restart it."
    )


def _distinct_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Each file under its first name. The format comes from that, not from a link's target."""
    files: dict[Path, Path] = {}
    for path in paths:
        given = Path(path).expanduser()
        files.setdefault(given.resolve(), given)
    return list(files.values())


def _stamp(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path.resolve(), status.st_size, status.st_mtime_ns


def _read_file(
    path: Path, stamp: tuple[Path, int, int], options: AddOptions, store: Path
) -> list[Input] | None:
    """None leaves the file to the caller, who may see it better, or else reports its fault."""
    try:
        if _stamp(path) != stamp:
            return None
        return list(as_documents(read_paths([path], options, store), options))
    except (InputError, OSError):
        return None


def _packed(rows: pa.Table) -> pa.Buffer:
    """Pickling a slice of a table would send all of its buffers."""
    rows = rows.select(["text", "separator", "source", "source_row"])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue()


def _tokenize(settings: CountSettings, resources: Resources, *pieces: Any) -> Tokens:
    return tokenize_rows(pa.ipc.open_stream(b"".join(pieces)).read_all(), settings, resources)


def _count(tokens: Tokens, settings: CountSettings, resources: Resources) -> Counts:
    return _sum(*(counts for _, counts in count_in_parts(tokens, settings, resources)))


def _sum(*parts: Counts) -> Counts:
    return reduce(add, parts)
