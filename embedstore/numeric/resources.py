"""How many threads and how much memory the work may use, and the one way work is spread."""

import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import ceil
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from embedstore.errors import EmbedstoreError, UsageError

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_MEMORY_SHARE = 0.6
"""The rest is for the file cache, on which DuckDB's speed depends, and for other programs."""
MIN_MEMORY = 10**9
PROGRAM_BYTES = 400 * 10**6
"""Python with numba, scipy, Arrow and DuckDB loaded."""
_DATABASE_SHARE = 0.25
"""Of the spare memory. DuckDB can spill to disk, and our arrays cannot, so they get the rest."""
_DATABASE_LEAST = 256 * 10**6
"""A lower floor keeps closer to a small limit, at the risk that DuckDB cannot run a query."""
_M_MMAP_THRESHOLD = -3
_DUCKDB_DEFAULT_SHARE = 0.8
_MOST_HELPERS = 1024
_owns_process = False


@dataclass(frozen=True)
class Resources:
    """Limits for DuckDB, BLAS and the kernels together. Neither one changes any result."""

    threads: int
    memory: int
    """Bytes, for the whole process."""

    @classmethod
    def of(cls, threads: int | None = None, memory_limit: int | str | None = None) -> Self:
        """Take what is not given from the machine: every usable core and a share of the memory."""
        if threads is None:
            threads = _machine().threads
        elif not isinstance(threads, Integral) or threads < 1:
            raise UsageError(f"threads must be a whole number of at least 1, not {threads!r}.")
        if memory_limit is None:
            return cls(int(threads), max(int(_machine().memory * DEFAULT_MEMORY_SHARE), MIN_MEMORY))
        memory = _parse_size(memory_limit) if isinstance(memory_limit, str) else int(memory_limit)
        if memory < MIN_MEMORY:
            raise UsageError(f"The memory limit must be at least 1GB, not {memory_limit}.")
        return cls(int(threads), memory)

    @property
    def spare(self) -> int:
        """The bytes left for data once the program is loaded. Each user takes a share of them."""
        return self.memory - PROGRAM_BYTES

    @property
    def for_database(self) -> int:
        return max(int(self.spare * _DATABASE_SHARE), _DATABASE_LEAST)

    def fits(self, size: float) -> bool:
        """Whether so many bytes of arrays can be held beside an open store."""
        return _limit_for(size) <= self.memory

    def require(self, size: float, task: str, advice: str = "") -> None:
        """Refuse a task that does not fit, before it starts."""
        if not self.fits(size):
            raise too_much(task, _limit_for(size), self, advice)

    def require_in_database(self, size: float, task: str, advice: str = "") -> None:
        """The same for what DuckDB must hold at once."""
        if size > self.for_database:
            raise too_much(task, PROGRAM_BYTES + size / _DATABASE_SHARE, self, advice)

    def unused(self) -> int:
        """What the process may still take, less a margin."""
        import psutil

        self.give_back()
        return int(self.memory * 0.9 - psutil.Process().memory_info().rss)

    def give_back(self) -> None:
        """Near the limit, make the allocators return freed memory.

        Left alone, they keep about as much again as is in use.
        """
        import psutil

        if psutil.Process().memory_info().rss < self.memory * 0.4:
            return
        import ctypes
        import platform

        import pyarrow

        pyarrow.default_memory_pool().release_unused()
        if platform.libc_ver()[0] == "glibc":
            if _owns_process:  # stop pooling large blocks, which cannot be undone
                ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**17)
            ctypes.CDLL(None).malloc_trim(0)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Call `function` on each item, in threads. It gains only if it releases the GIL."""
        items = list(items)
        if (threads := min(self.threads, len(items))) <= 1:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        left, failures = deque(enumerate(items)), dict[int, Exception]()

        def work() -> None:
            while left and not failures:
                try:
                    index, item = left.popleft()
                except IndexError:  # another thread took the last
                    return
                try:
                    results[index] = function(item)
                except Exception as error:
                    failures[index] = error

        helpers: list[Future[None]] = []
        try:
            helpers.extend(_start_helper(work) for _ in range(threads - 1))
            work()
        finally:
            left.clear()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        if failures:
            raise failures[min(failures)]
        return results

    def ahead[Item](self, items: Iterable[Item], is_slow: Callable[[Item], bool]) -> Iterator[Item]:
        """Make the items up to the next slow one on another thread, while the caller works."""
        if self.threads == 1:
            yield from items
            return
        source = iter(items)

        def take() -> list[Item]:
            taken = []
            for item in source:
                taken.append(item)
                if is_slow(item):
                    break
            return taken

        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(take)
            while ready := coming.result():
                coming = pool.submit(take)
                yield from ready

    @contextmanager
    def blas(self, threads: int | None = None) -> Iterator[None]:
        """Limit the BLAS libraries that are loaded, by default to `self.threads`."""
        from threadpoolctl import ThreadpoolController

        limit, pools = threads or self.threads, ThreadpoolController()
        blas = pools.select(user_api="blas").lib_controllers
        # OpenMP's limit belongs to the calling thread, and BLAS's to the whole process.
        with pools.select(user_api="openmp").limit(limits=limit), _blas_limits.hold(limit, blas):
            yield


def too_much(task: str, needed: float, resources: Resources, advice: str = "") -> EmbedstoreError:
    way_out = f"Raise --memory-limit; or {advice}" if advice else "Raise --memory-limit"
    return EmbedstoreError(
        f"{task} needs about {ceil(needed / 1e8) / 10} GB, and the limit is "
        f"{resources.memory / 1e9:.1f} GB. {way_out}."
    )


def _limit_for(size: float) -> float:
    return PROGRAM_BYTES + max(size / (1 - _DATABASE_SHARE), size + _DATABASE_LEAST)


class _BlasLimits:
    """Overlapping calls get the lowest of their limits, and the last restores the user's own."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._held: list[int] = []
        self._originals: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def hold(self, limit: int, libraries: Iterable[Any]) -> Iterator[None]:
        with self._guard:
            for library in libraries:
                self._originals.setdefault(library.filepath, (library, library.num_threads))
            self._held.append(limit)
            self._apply()
        try:
            yield
        finally:
            with self._guard:
                self._held.remove(limit)
                self._apply()

    def _apply(self) -> None:
        for library, original in self._originals.values():
            library.set_num_threads(min(self._held, default=original))
        if not self._held:
            self._originals.clear()


_blas_limits = _BlasLimits()


def own_process() -> None:
    """Allow lasting changes to the allocator. For a program of ours, never for a user's."""
    global _owns_process
    _owns_process = True


def _start_helper(work: Callable[[], None]) -> Future[None]:
    pool = _helpers(os.getpid())
    try:
        return pool.submit(work)
    except KeyboardInterrupt:
        # The pool may have lost track of a thread that it was starting. Exit would wait for that.
        _helpers.cache_clear()
        pool.shutdown(wait=False)
        raise


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Threads that stay, since starting one takes as long as a small task. A fork needs its own."""
    return ThreadPoolExecutor(_MOST_HELPERS)


@cache
def _machine() -> Resources:
    """The cores and memory that this process may use. DuckDB knows a container's and a job's."""
    import duckdb

    query = "SELECT current_setting('threads'), current_setting('memory_limit')"
    with duckdb.connect() as connection:
        [(threads, memory)] = connection.execute(query).fetchall()
    if hasattr(os, "sched_getaffinity"):
        threads = min(threads, len(os.sched_getaffinity(0)))
    return Resources(threads, int(_parse_size(memory) / _DUCKDB_DEFAULT_SHARE))


def slices(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into consecutive slices of at most `size`."""
    return [slice(*pair) for pair in pairwise([*range(0, length, size), length])]


def balanced_slices(costs: NDArray[Any], budget: float) -> list[slice]:
    """Cut items into consecutive slices that cost `budget` each, give or take their last item."""
    groups = (costs.cumsum() - costs) // budget
    cuts = ((groups[1:] != groups[:-1]).nonzero()[0] + 1).tolist()
    return [slice(*pair) for pair in pairwise([0, *cuts, len(costs)])] if len(costs) else []


def _parse_size(size: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt])(i?)b?", size.strip().lower())
    if not match:
        raise UsageError(f"The memory limit {size!r} is not a size such as 4GB or 1500MB.")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** ("kmgt".index(prefix) + 1))
