"""The application with all its commands, in the order of the help."""

from importlib import import_module

from embedstore.cli.app import app

__all__ = ["app"]

for _module in ("build", "query", "analyse", "synonyms", "change", "plot", "maintain", "demo"):
    import_module(f"embedstore.cli.{_module}")
