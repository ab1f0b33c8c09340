"""Groups of events that the store has already: extend them, or make sure that none is lost."""

from embedstore.errors import InputError
from embedstore.ingest.staging import Staged
from embedstore.storage.connection import Connection
from embedstore.storage.documents import all_documents
from embedstore.storage.statements import statement


def append_to_stored(connection: Connection, given: Staged, whole: Staged) -> None:
    """Stage in `whole` each of the given groups with its stored events."""
    query = statement(
        "ingest/append",
        events=_events(connection),
        order=statement("ingest/readers/event_order"),
        documents=all_documents(connection),
    )
    for rows in given.tables():
        with connection.tables(batch=rows):
            if mixed := connection.value(
                statement("ingest/mixed_order", events=_events(connection))
            ):
                raise InputError(
                    f"The group {mixed!r} would have events with and without an order, and those "
                    "cannot be told apart. Give --order in every add, or in none."
                )
            whole.add(connection.arrow(query))


def refuse_lost_events(connection: Connection, given: Staged) -> None:
    lost = []
    for rows in given.tables():
        if rows["events"].null_count == len(rows):
            continue
        with connection.tables(batch=rows.filter(rows["events"].is_valid())):
            lost += connection.run("ingest/lost_events", events=_events(connection)).fetchall()
    if lost:
        raise InputError(
            f"Stored events that these rows lack: {sum(events for _, events in lost):,}, in groups "
            f"such as {lost[0][0]!r}. Keep both with add --append, or put the rows "
            "in their place with --replace."
        )


def _events(connection: Connection) -> str:
    return statement("ingest/events", documents=all_documents(connection))
