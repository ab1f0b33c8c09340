"""The command line. A command parses, calls the library and prints."""

import sys
from importlib import import_module

from embedstore.cli.app import app

__all__ = ["app", "main"]

for _commands in ("build", "query", "analyse", "plot", "maintain", "demo"):  # in the help's order
    import_module(f"embedstore.cli.{_commands}")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="embedstore")
