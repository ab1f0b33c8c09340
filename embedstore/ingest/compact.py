"""Return a store's unused space, and with it every trace of what was removed."""

from contextlib import ExitStack
from dataclasses import dataclass

from embedstore.counting.tables import settle
from embedstore.database.copies import copied, swap
from embedstore.database.file import Database
from embedstore.database.instances import spill_folder
from embedstore.database.sets import vector_sets, vector_table
from embedstore.database.state import erase_unlisted_rows
from embedstore.database.workspace import workspace
from embedstore.ingest.writing import fold_documents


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
            fold_documents(connection)
            for name in vector_sets(connection):
                connection.run("maintain/erase_words", {"name": name}, table=vector_table(name))
                erase_unlisted_rows(connection, name)
        with ExitStack() as reading:
            swap(reading.enter_context(copied(database, folder)), database, reading)
        return CompactReport(before, database.path.stat().st_size)
