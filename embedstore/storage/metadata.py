"""The types of metadata keys. They follow from counts of each key's kinds of values."""

from collections import Counter
from dataclasses import dataclass, replace

from embedstore.storage.connection import Connection
from embedstore.storage.statements import json_pointer

Kinds = Counter[tuple[str, str]]
"""Documents by key and kind. sql/storage/metadata/kinds.sql defines the kinds."""

_ALL_DOCUMENTS = "SELECT metadata, 1 AS documents FROM _store.all_documents"
_INTEGERS = {"integer", "long", "huge"}
_FRACTIONS = {"float", "decimal", "padded"}
_ISO_DATES = {"date", "time", "zoned"}
_WRITTEN_DATES = {"written", "day-first", "month-first", "either-first", "day-or-year-first"}


@dataclass(frozen=True)
class Key:
    """SQL's names ignore case, so `Year` and `year` are spellings of one key."""

    spellings: tuple[str, ...]
    kinds: frozenset[str]
    has_twins: bool = False
    """Whether it writes one number in two ways, which `settled` finds out."""

    @property
    def name(self) -> str:
        return self.spellings[0]

    @property
    def families(self) -> set[str]:
        """The kinds without their details, such as the number of decimals."""
        return {kind.split()[0] for kind in self.kinds}

    @property
    def has_written_dates(self) -> bool:
        return bool(self.families & _WRITTEN_DATES)

    @property
    def has_numbers(self) -> bool:
        return bool(self.families & {*_INTEGERS, *_FRACTIONS, "code"})

    @property
    def is_number(self) -> bool:
        return self.type in ("BIGINT", "HUGEINT", "DOUBLE")

    @property
    def is_date(self) -> bool:
        return self.type in ("DATE", "TIMESTAMP", "TIMESTAMPTZ")

    @property
    def doubt(self) -> str | None:
        """Why a key that has numbers or dates stays text."""
        families = self.families
        if families & (_ISO_DATES | _WRITTEN_DATES):
            return self._doubt_about_dates()
        if not self.has_numbers:
            return None
        if "code" in families:
            return "some of its values are written like codes, as 007 or 1e3 are"
        if not families <= _INTEGERS | _FRACTIONS:
            return "only some of its values are numbers"
        if families & _FRACTIONS and families & {"long", "huge"}:
            return "it has both fractions and numbers too long to be held beside them"
        if self.has_twins:
            return "it has values written like 1.1 and like 1.10, which differ if they are versions"
        return None

    @property
    def type(self) -> str:
        """The narrowest SQL type that all its values fit, and that keeps them apart."""
        families = self.families
        if not families or self.doubt:
            return "VARCHAR"
        if families <= _INTEGERS:
            return "HUGEINT" if "huge" in families else "BIGINT"
        if families <= _INTEGERS | _FRACTIONS:
            return "DOUBLE"
        if families <= _ISO_DATES | _WRITTEN_DATES:
            if any("zoned" in kind for kind in self.kinds):
                return "TIMESTAMPTZ"
            return "TIMESTAMP" if any("time" in kind for kind in self.kinds) else "DATE"
        if families == {"boolean"}:
            return "BOOLEAN"
        return "VARCHAR[]" if families == {"list"} else "VARCHAR"

    @property
    def text(self) -> str:
        """SQL for its value as written."""
        values = (f"json_extract_string(metadata, {json_pointer(key)})" for key in self.spellings)
        return f"nullif(coalesce({', '.join(values)}), 'NaN')"

    @property
    def trimmed(self) -> str:
        return f"nullif(trim({self.text}), '')"

    def settled(self, connection: Connection) -> Key:
        """Only if its kinds allow for 1.1 beside 1.10 must its values be looked at."""
        decimals = {kind for kind in self.kinds if kind.startswith(("padded", "decimal"))}
        if "padded" not in self.families or len({kind.split()[1] for kind in decimals}) == 1:
            return self
        twins = connection.run("storage/metadata/same_number", value=self.trimmed).fetchall()
        return replace(self, has_twins=bool(twins))

    def typed(self, connection: Connection) -> str:
        """SQL for its value in its type, which holds on this connection."""
        if self.type == "VARCHAR":
            return self.text
        value = self.trimmed
        if self.type == "VARCHAR[]":
            return f"{value}::JSON::VARCHAR[]"
        if not self.has_written_dates:
            return f"{value}::{self.type}"
        connection.run("storage/metadata/dates")
        day_first = "day-first" in self.families
        table = connection.temporary(
            "storage/metadata/read_dates", value=value, type=self.type, day_first=day_first
        )
        return f"(SELECT _date FROM {table} WHERE _written = {value})"

    def _doubt_about_dates(self) -> str | None:
        families = self.families
        if not families <= _ISO_DATES | _WRITTEN_DATES:
            return "only some of its values are dates"
        if "month-first" in families:
            if families & {"day-first", "day-or-year-first"}:
                return "some of its dates have the day first, and some the month"
        elif "day-first" not in families:
            if "day-or-year-first" in families:
                return "in dates such as 17/04/25, either the day or the year may come first"
            if "either-first" in families:
                return "in all its dates, such as 05/03/2024, the day or the month may come first"
        return None


def keys(connection: Connection) -> dict[str, Key]:
    """Every key that some document has, by its name in lower case."""
    spellings: dict[str, set[str]] = {}
    kinds: dict[str, set[str]] = {}
    for key, kind in sorted(_stored_kinds(connection)):
        spellings.setdefault(key.lower(), set()).add(key)
        kinds.setdefault(key.lower(), set()).add(kind)
    return {
        name: Key(tuple(sorted(spellings[name])), frozenset(kinds[name] - {"blank"}))
        for name in spellings
    }


def record_change(connection: Connection, rows: str) -> None:
    """Count in the rows of a query: each one's `metadata`, and 1 or -1 as `documents`."""
    connection.run("storage/metadata/add_kinds", counted=_count(connection, rows))


def count_all(connection: Connection) -> None:
    record_change(connection, _ALL_DOCUMENTS)


def miscounted_keys(connection: Connection) -> list[str]:
    stored, counted = _stored_kinds(connection), _counted_kinds(connection)
    return sorted({key for key, _ in (stored - counted) + (counted - stored)})


def _stored_kinds(connection: Connection) -> Kinds:
    if connection.format_version == 1:
        return _counted_kinds(connection)
    return _read(connection, "_store.metadata_kinds")


def _counted_kinds(connection: Connection) -> Kinds:
    return _read(connection, _count(connection, _ALL_DOCUMENTS))


def _count(connection: Connection, rows: str) -> str:
    """A temporary table of `key`, `kind` and `documents`."""
    counted = connection.temporary("storage/metadata/kinds", rows=rows)
    if connection.value(f"SELECT count(unsettled) FROM {counted}"):
        connection.run("storage/metadata/dates")
        connection.run("storage/metadata/written_kinds", counted=counted)
    return counted


def _read(connection: Connection, table: str) -> Kinds:
    query = f"SELECT key, kind, sum(documents) FROM {table} GROUP BY ALL"
    return Counter({(key, kind): n for key, kind, n in connection.execute(query).fetchall()})
