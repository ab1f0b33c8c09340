"""The command line. A command parses, calls the library and prints."""

import atexit
import gc
import sys


def main() -> None:
    # Most objects here live to the end. Collecting among them takes a tenth of a query's time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    from embedstore.cli.commands import app
    from embedstore.cli.signals import signals_as_interrupts
    from embedstore.numeric.resources import own_process

    own_process()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with signals_as_interrupts():
        app(prog_name="embedstore")
