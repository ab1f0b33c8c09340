"""Progress bars on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from embedstore.cli.output import notice
from embedstore.progress import Advance, Progress


class Bars(Progress):
    @contextmanager
    def task(self, name: str, total: float | None = None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        from rich import progress
        from rich.console import Console

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
            yield partial(bars.advance, bars.add_task(name, total=total))

    def notice(self, message: str) -> None:
        notice(message)
