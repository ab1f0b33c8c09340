"""Return a store's unused space, and with it every trace of what was removed."""

from dataclasses import dataclass

from embedstore.counting.tables import settle
from embedstore.database.copies import copied, swap
from embedstore.database.file import Database
from embedstore.database.sets import vector_sets, vector_table
from embedstore.database.workspace import workspace
from embedstore.ingest.writing import fold_documents


@dataclass(frozen=True)
class CompactReport:
    bytes_before: int
    bytes_after: int


def compact(database: Database) -> CompactReport:
    with database.exclusive() as patience, workspace(database.path) as folder:
        before = database.path.stat().st_size
        with database.transaction(patience) as connection:
            settle(connection, database.resources, tolerated=0)
            fold_documents(connection)
            for name in vector_sets(connection):
                connection.run("maintain/erase_words", {"name": name}, table=vector_table(name))
        with copied(database, folder) as built:
            swap(built, database)
        return CompactReport(before, database.path.stat().st_size)
