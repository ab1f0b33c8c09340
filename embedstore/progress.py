"""How the library tells its caller what it is doing. The library itself never prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Progress:
    """A listener that ignores everything. Subclass it to show progress."""

    @contextmanager
    def task(self, name: str, total: float | None = None) -> Iterator[Advance]:
        """Span one phase of work. The function yielded reports an amount done."""
        yield lambda amount: None

    def notice(self, message: str) -> None:
        """Receive something that the user should hear at once, such as a wait for a lock."""
