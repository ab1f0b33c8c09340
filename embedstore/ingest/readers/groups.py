"""Gather a table with one row per event into one list of items per group."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import Documents, Source
from embedstore.ingest.readers.columns import Choice
from embedstore.ingest.readers.records import Records
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.numeric.spool import Spool
from embedstore.settings import AddOptions
from embedstore.storage.connection import Connection
from embedstore.storage.scratch import select, spilling
from embedstore.storage.statements import literal, statement

_BYTES_PER_EVENT = 1000
"""While they are gathered into lists, which DuckDB cannot spill."""
_EVENTS_AT_ONCE = 2**18
_MEMORY_SHARE = 0.05
"""For events that wait for the rest. More are spilled to disk."""


class Groups:
    """A group's events may be anywhere in the input, so all of them are kept until the end."""

    def __init__(self, store: Path, resources: Resources) -> None:
        self._store, self._resources = store, resources
        self._events: Spool[pa.Table] = Spool(store.parent, resources.spare * _MEMORY_SHARE)
        self._sources: dict[Source, int] = {}
        self._others: dict[str, str] = {}

    def add(self, records: Records, choice: Choice) -> None:
        assert choice.id is not None
        others = [name for name in records.names if name not in choice.used]
        for name in others:
            self._others.setdefault(name, f"m{len(self._others)}")
        query = statement(
            "ingest/readers/events",
            part=self._sources.setdefault(records.source, len(self._sources)),
            source=literal(records.source.stored),
            id=records.value(choice.id),
            item=records.value(choice.text[0]),
            order="NULL" if choice.order is None else records.value(choice.order),
            others="".join(f", {records.value(name)} AS {self._others[name]}" for name in others),
        )
        events = select(query, records.table)
        self._events.append(events, events.nbytes)

    def baskets(self, options: AddOptions) -> Iterator[Documents]:
        if not len(self._events):
            return
        with spilling(self._store, self._resources) as connection:
            self._load(connection)
            self._gather(connection, options)
            for source, part in self._sources.items():
                sizes = connection.arrow(
                    f"SELECT row, len(text) + 8 FROM baskets WHERE part = {part} ORDER BY row"
                )
                rows, lengths = map(arrays.to_numpy, sizes.columns)
                for some in balanced_slices(lengths, _EVENTS_AT_ONCE):
                    table = connection.arrow(
                        f"SELECT * EXCLUDE (part) FROM baskets WHERE part = {part} AND row "
                        f"BETWEEN {rows[some.start]} AND {rows[some.stop - 1]} ORDER BY row"
                    )
                    yield Documents(source, table, "given", are_baskets=True)

    def close(self) -> None:
        self._events.close()

    def _load(self, connection: Connection) -> None:
        others = "".join(f", {column} VARCHAR" for column in self._others.values())
        connection.run("ingest/readers/event_tables", others=others)
        for events in self._events:
            connection.insert("events", events)
        self.close()
        if unordered := connection.first("ingest/readers/bad_order"):
            source, row, value = unordered
            raise InputError(
                f"{source}, row {row}: cannot order by {value!r}. --order takes numbers, or "
                "dates such as 2024-01-31 14:00. Convert the column with --sql."
            )

    def _gather(self, connection: Connection, options: AddOptions) -> None:
        """Fill the table `baskets`, with a share of the groups at a time."""
        shared = ", ".join(
            f"{literal(name)}, if(min({column}) = max({column}), min({column}), NULL)"
            for name, column in self._others.items()
        )
        others = "".join(f", {column}" for column in self._others.values())
        values = {"is_ordered": bool(options.order), "append": bool(options.append)}
        files = connection.temporary("ingest/readers/file_marks", values, others=others)
        events, largest = connection.execute(
            "SELECT coalesce(sum(size), 0), coalesce(max(size) FILTER (id IS NOT NULL), 0) "
            "FROM (SELECT id, count(*) AS size FROM events GROUP BY id)"
        ).fetchall()[0]
        self._resources.require_in_database(
            largest * _BYTES_PER_EVENT, f"A group of {largest:,} events", "make smaller groups"
        )
        shares = events * _BYTES_PER_EVENT // self._resources.for_database + 1
        fragments = {"shared": shared, "order": statement("ingest/readers/event_order")}
        for share in range(shares):
            chosen = f"hash(coalesce(id, row::VARCHAR)) % {shares} = {share}"
            connection.run("ingest/readers/groups", values, files=files, chosen=chosen, **fragments)
