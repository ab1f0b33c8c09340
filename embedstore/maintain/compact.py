"""Return a store's unused space, and with it every trace of what was removed."""

from contextlib import ExitStack
from dataclasses import dataclass

from embedstore.counting.tables import settle
from embedstore.storage import documents
from embedstore.storage.copies import copied, swap
from embedstore.storage.database import Database
from embedstore.storage.instances import spill_folder
from embedstore.storage.vector_sets import vector_sets, vector_table
from embedstore.storage.vector_state import erase_unlisted_rows
from embedstore.storage.workspace import workspace


@dataclass(frozen=True)
class CompactReport:
    bytes_before: int
    bytes_after: int


def compact(database: Database) -> CompactReport:
    with database.exclusive() as turn, workspace(database.path) as folder:
        before = database.path.stat().st_size
        spilled = list(spill_folder(database.path).glob("duckdb_temp_*"))
        with database.transaction(turn) as connection:
            for file in spilled:  # no one else is connected now, so a killed process left it
                file.unlink(missing_ok=True)
            settle(connection, database.resources, tolerated=0)
            documents.fold(connection)
            for name in vector_sets(connection):
                connection.run(
                    "storage/vector_sets/erase_words", {"name": name}, table=vector_table(name)
                )
                erase_unlisted_rows(connection, name)
        with ExitStack() as reading:
            swap(reading.enter_context(copied(database, folder)), database, reading)
        return CompactReport(before, database.path.stat().st_size)
