"""Groups of events that the store has already: extend them, or make sure that none is lost."""

from embedstore.database.connection import Connection
from embedstore.database.documents import all_documents
from embedstore.database.statements import statement
from embedstore.errors import InputError
from embedstore.ingest.staging import Staged


def append_to_stored(connection: Connection, given: Staged, whole: Staged) -> None:
    """Stage in `whole` each of the given groups with its stored events."""
    query = statement(
        "add/append",
        events=_events(connection),
        order=statement("read/event_order"),
        documents=all_documents(connection),
    )
    for rows in given.tables():
        with connection.tables(batch=rows):
            whole.add_lists(connection.arrow(query))


def refuse_lost_events(connection: Connection, given: Staged) -> None:
    """Groups from the sources in the table `synced` may lose events."""
    lost = []
    for rows in given.tables():
        with connection.tables(batch=rows):
            lost += connection.run("add/lost_events", events=_events(connection)).fetchall()
    if lost:
        raise InputError(
            f"Stored events that these rows lack: {sum(events for _, events in lost):,}, in groups "
            f"such as {lost[0][0]!r}. Add the rows to the stored events with --append, or put them "
            "in their place with --replace."
        )


def _events(connection: Connection) -> str:
    return statement("add/events", documents=all_documents(connection))
