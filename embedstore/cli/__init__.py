"""The command line. A command parses, calls the library and prints."""

import sys

from embedstore.cli import analyse, build, demo, maintain, plot, query  # noqa: F401 (the order of the help)
from embedstore.cli.app import app

__all__ = ["app", "main"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="embedstore")
