"""Return a store's unused space, and with it every trace of what was removed."""

from contextlib import ExitStack
from dataclasses import dataclass

from embedstore.counting.tables import settle
from embedstore.errors import EmbedstoreError, NoVectorsError
from embedstore.refresh.run import refresh
from embedstore.storage import documents, postings
from embedstore.storage import vector_sets as sets
from embedstore.storage.copies import copied, swap
from embedstore.storage.database import Database
from embedstore.storage.instances import spill_folder
from embedstore.storage.workspace import workspace


@dataclass(frozen=True)
class CompactReport:
    bytes_before: int
    bytes_after: int
    solved: tuple[str, ...] = ()
    """The sets whose axes were solved again, because removed text had shaped them."""


def compact(database: Database) -> CompactReport:
    solved, failures = [], []
    for name in _sets_to_solve(database):
        try:
            refresh(database, name, full=True)
            solved.append(name)
        except NoVectorsError:
            _drop(database, name)
        except EmbedstoreError as error:  # which must not keep the text itself from being erased
            failures.append(f"The text is erased, but it still shapes the set {name}. {error}")
    before = _rewrite(database)
    if failures:
        raise EmbedstoreError(failures[0])
    return CompactReport(before, database.path.stat().st_size, tuple(solved))


def _drop(database: Database, name: str) -> None:
    with database.write() as connection:
        sets.drop_set(connection, sets.require_set(connection, name, database.name))
    database.progress.notice(
        f"Dropped the set {name}: too little is left of the text that made it."
    )


def _rewrite(database: Database) -> int:
    """Returns the file's size before."""
    with database.exclusive() as turn, workspace(database.path) as folder:
        before = database.path.stat().st_size
        spilled = list(spill_folder(database.path).glob("duckdb_temp_*"))
        with database.transaction(turn) as connection:
            for file in spilled:  # no one else is connected now, so a killed process left it
                file.unlink(missing_ok=True)
            settle(connection, database.resources, tolerated=0)
            documents.fold(connection)
            postings.sort(connection)
            for name, chosen in sets.vector_sets(connection).items():
                sets.erase_lost_words(connection, name)
                if chosen.tokens_changed > chosen.tokens:  # old vectors may show removed text
                    sets.forget_moves(connection, name)
        with ExitStack() as reading:
            swap(reading.enter_context(copied(database, folder)), database, reading)
    return before


def _sets_to_solve(database: Database) -> tuple[str, ...]:
    """Those refreshed since a removal, but only incrementally."""
    names = []
    with database.read() as connection:
        for name, chosen in sets.vector_sets(connection).items():
            axes = sets.axes_state(connection, name)
            if axes and chosen.tokens_changed - axes.tokens_changed > chosen.tokens - axes.tokens:
                names.append(name)
    return tuple(names)
