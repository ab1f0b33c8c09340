"""A connection to a Dask cluster.

Tasks are pure functions of their arguments, so Dask can run them again when a worker dies. The
store is never touched from the cluster.
"""

import pickle
import pkgutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from embedstore import __version__
from embedstore.errors import EmbedstoreError, require

Future = Any
"""Dask's. As a task's argument, it stands for its result."""

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
"""Longer waits allow for a cluster that is starting, and report a wrong address later."""
_MESSAGE_BYTES = 2**23
"""Dask warns of a task of over 10 MB, and a warning cannot be silenced for one thread alone."""
_VERSION_NAME = f"{__name__}:__version__"


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """Without an address there is no cluster."""
    if not address:
        yield None
        return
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

    def slots(self) -> int:
        """How many tasks can run at once."""
        with _blaming_cluster():
            try:
                self.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            except TimeoutError as error:
                raise EmbedstoreError(
                    "The Dask scheduler has no workers. Start some with: dask worker"
                ) from error
        return max(1, self.check_workers())

    def send(self, value: object) -> Future:
        """Dask advises scattering what is large, but scattered data dies with its worker."""
        packed = pickle.dumps(value, protocol=5)
        first, *rest = (
            packed[at : at + _MESSAGE_BYTES] for at in range(0, len(packed), _MESSAGE_BYTES)
        )
        return self.submit(_unpacked, first, *(self.submit(bytes, piece) for piece in rest))

    def submit(self, function: Callable[..., object], *arguments: object) -> Future:
        with _blaming_cluster():
            return self.client.submit(function, *arguments, pure=False)

    def result(self, future: Future) -> Any:
        with _blaming_cluster():
            while True:
                try:
                    return future.result(timeout=5)
                except TimeoutError:
                    if future.status == "error":  # the task's own, which would come for ever
                        raise
                    self.slots()

    def results(self, futures: Iterable[Future]) -> Iterator[Any]:
        """In order. Tasks that are made as they are asked for start only a little ahead."""
        ahead, pending = self.slots(), deque[Future]()
        for future in futures:
            pending.append(future)
            if len(pending) > ahead:
                yield self.result(pending.popleft())
        while pending:
            yield self.result(pending.popleft())


@contextmanager
def _blaming_cluster() -> Iterator[None]:
    """A lost connection takes many forms in Dask, and an OSError would be put down to the store."""
    import asyncio

    try:
        yield
    except EmbedstoreError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        cause = str(error) or type(error).__name__
        raise EmbedstoreError(f"The Dask cluster failed, and nothing was saved: {cause}") from error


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


def _unpacked(*pieces: bytes) -> Any:
    return pickle.loads(b"".join(pieces))
