"""Gather a table with one row per event into one list of items per group."""

from collections.abc import Iterator

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import Documents, Source
from embedstore.ingest.readers.columns import Choice
from embedstore.ingest.readers.records import Records
from embedstore.settings import AddOptions
from embedstore.storage.scratch import in_memory, select
from embedstore.storage.statements import literal, statement


class Groups:
    """A group's events may be anywhere in the input, so all of them are held until the end."""

    def __init__(self) -> None:
        self._events: list[pa.Table] = []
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
        self._events.append(select(query, records.table))

    def baskets(self, options: AddOptions) -> Iterator[Documents]:
        if not self._events:
            return
        events = pa.concat_tables(self._events, promote_options="default")
        shared = ", ".join(
            f"{literal(name)}, if(min({column}) = max({column}), min({column}), NULL)"
            for name, column in self._others.items()
        )
        with in_memory() as connection, connection.tables(events=events):
            if unordered := connection.first("ingest/readers/bad_order"):
                source, row, value = unordered
                raise InputError(
                    f"{source}, row {row}: cannot order by {value!r}. --order takes numbers, or "
                    "dates such as 2024-01-31 14:00. Convert the column with --sql."
                )
            others = "".join(f", {column}" for column in self._others.values())
            order = statement("ingest/readers/event_order")
            values = {"is_ordered": bool(options.order), "append": bool(options.append)}
            connection.run(
                "ingest/readers/groups", values, shared=shared, others=others, order=order
            )
            for source, part in self._sources.items():
                table = connection.arrow(
                    f"SELECT * EXCLUDE (part) FROM baskets WHERE part = {part}"
                )
                yield Documents(source, table, "given", are_baskets=True)
