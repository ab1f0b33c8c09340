"""Make Ctrl-C, SIGTERM and SIGHUP unwind the program at once, leaving no scratch files."""

import gc
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from embedstore.storage.connection import Connection

_CLEANUP_SECONDS = 5
"""`timeout` and a closing terminal signal twice. A repeat this soon must not cut cleanup short."""


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """A command that a signal cuts short exits with 128 plus its number, as shells report."""
    received: list[int] = []
    quiet_until = 0.0

    def interrupt(number: int, frame: object) -> None:
        nonlocal quiet_until
        received.append(number)
        if number == signal.SIGINT or time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _CLEANUP_SECONDS
            _stop_queries()
            raise KeyboardInterrupt

    def hang_up(number: int, frame: object) -> None:
        received.append(number)
        signal.raise_signal(signal.SIGTERM)  # which the explorer's server handles for itself

    previous = {signal.SIGTERM: signal.signal(signal.SIGTERM, interrupt)}
    # A background job ignores Ctrl-C, and one under nohup ignores a hang-up. Both are meant to.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        previous[signal.SIGINT] = signal.signal(signal.SIGINT, interrupt)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        previous[signal.SIGHUP] = signal.signal(signal.SIGHUP, hang_up)
    try:
        yield
    except BaseException as error:
        # Any error counts: after a hang-up, even saying "Interrupted" fails.
        succeeded = isinstance(error, SystemExit) and not error.code
        if received and not succeeded:
            raise SystemExit(128 + received[0]) from None
        raise
    finally:
        if not received:  # from here on an interrupt could only print a traceback
            for number, handler in previous.items():
                signal.signal(number, handler)


def _stop_queries() -> None:
    """DuckDB passes an exception on only when its other threads finish, and does not stop them.

    The collector knows every connection, which spares the library a global list of them.
    """
    for each in gc.get_objects():
        if type(each) is Connection:
            with suppress(duckdb.Error, AttributeError):  # closed, or not yet set up
                each.raw.interrupt()
