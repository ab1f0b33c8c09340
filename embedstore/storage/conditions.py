"""Users' SQL over documents, in which metadata keys are typed columns.

A condition may decide what is removed, so it is parsed first: left alone, DuckDB would cast '1.10'
to 1.1, order dates as text, and take an unknown column `user` for a function of its own.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from embedstore.errors import QueryError
from embedstore.numeric import arrays
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.documents import Selection, all_documents
from embedstore.storage.metadata import Key
from embedstore.storage.statements import identifier, literal

Node = dict[str, Any]
"""An expression, as `json_serialize_sql` gives it."""

_OWN_COLUMNS = ("id", "text", "source", "metadata")
_BUILT_INS = ("user", "current_user", "session_user", "current_role", "current_catalog")
_EQUALITIES = ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")
_WRAPPERS = ("OPERATOR_COALESCE", "nullif", "trim", "lower", "upper")
_YEAR_FIRST = re.compile(r"\s*\d{4}\b")
_YEAR_NOT_FIRST = re.compile(r"\d\d?[-/. ]+\w|[A-Za-z]+[-/.,' ]+\d|Q\d")
_TEXT_FUNCTIONS = re.compile(
    r"!?~~\*?|(try_)?strptime|left|right|substr(ing)?|split_part|string_split|regexp_\w+"
    r"|(starts|ends)_with|replace|lower|upper|trim"
)


def select_documents(connection: Connection, where: str | None, label: str = "NULL") -> Selection:
    """The documents that meet `where`. Their table has a column `label` too.

    Both arguments are SQL expressions. A key that is also a document's own column, such as
    `source`, must be written `meta.source` or `documents.source`.
    """
    return Condition(connection, where, label).select()


class Condition:
    """The arguments of `select_documents`, checked once and then tried on any documents."""

    def __init__(self, connection: Connection, where: str | None, *labels: str) -> None:
        self._connection, self._binder = connection, _Binder(connection)
        with self._explained():
            self._where = self._binder.bound("true" if where is None else where)
            self._labels = [self._binder.bound(label) for label in labels or ["NULL"]]

    def select(self, among: str = "true") -> Selection:
        """`among` is SQL of our own, over the stored columns."""
        with self._explained():
            table = self._connection.temporary(
                "storage/documents/select",
                columns=self._columns(),
                documents=all_documents(self._connection),
                among=among,
                where=self._where,
                label=self._labels[0],
            )
        return Selection(table)

    def labelled(self) -> str:
        """A temporary table of `number`, `tokens`, `record`, `label0`, `label1` and so on."""
        with self._explained():
            return self._connection.temporary(
                "storage/documents/label",
                columns=self._columns(),
                documents=all_documents(self._connection),
                where=self._where,
                labels="".join(f", ({sql}) AS label{at}" for at, sql in enumerate(self._labels)),
            )

    def passing(self, numbers: NDArray[Any]) -> NDArray[np.int32]:
        """Those of some documents' numbers that meet it."""
        with self._connection.tables(tried=arrays.table(number=numbers.astype(np.int32))):
            table = self.select("number IN (FROM tried)").table
        return arrays.to_numpy(self._connection.arrow(f"SELECT number FROM {table}")[0])

    def _columns(self) -> str:
        columns = self._binder.columns.items()
        return "".join(f", {sql} AS {identifier(name)}" for name, sql in columns)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.BinderException, duckdb.ParserException, duckdb.DataError) as error:
            cause = str(error).split("\n\nLINE")[0].split("\nCandidate")[0]
            doubts = [_why_text(key) for key in self._binder.used.values() if key.doubt]
            raise QueryError("\n".join([cause, *doubts, self._binder.listing()])) from error


class _Binder:
    """Points each mention of a key at a column, typed or as written, and gathers those columns."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._keys = metadata.keys(connection)
        self.columns: dict[str, str] = {}
        self.used: dict[str, Key] = {}

    def bound(self, expression: str) -> str:
        duckdb.SQLExpression(expression)  # exactly one, with balanced brackets
        tree = json.loads(_call_parser("json_serialize_sql", f"SELECT (\n{expression}\n)"))
        if tree["error"]:
            raise QueryError(f"Parser Error: {tree['error_message']}")
        self._visit(tree["statements"][0]["node"]["select_list"][0], nested=False)
        return _call_parser("json_deserialize_sql", json.dumps(tree)).removeprefix("SELECT ")

    def listing(self) -> str:
        names = ["id", "text", "source", *(key.name for key in self._keys.values())]
        return f"The documents have these columns: {', '.join(names[:50])}."

    def _visit(self, node: Node, nested: bool) -> None:
        """Within a subquery or a lambda, which are `nested`, a name may mean something else."""
        if node["class"] == "PARAMETER":
            raise QueryError("A condition takes no parameters such as $1 or ?. Write the value.")
        if node["class"] == "COLUMN_REF":
            self._bind(node, nested)
        operands = list(_operands(node))
        if node["type"].startswith("COMPARE_"):
            if node["type"].removeprefix("COMPARE_") not in _EQUALITIES:
                self._check_order(operands)
            elif not nested:
                self._check_equality(operands)
        elif not nested and operands and _TEXT_FUNCTIONS.fullmatch(node.get("function_name", "")):
            key = self._key(operands[0])
            if key and key.type != "VARCHAR[]":
                self._bind_as_written(operands[0], key)
        for operand in operands:
            self._visit(operand, nested or node["class"] in ("SUBQUERY", "LAMBDA"))

    def _key(self, node: Node) -> Key | None:
        match [name.lower() for name in node.get("column_names", ())]:
            case ["meta", name] if name in self._keys:
                pass
            case [name] | ["documents", name] if name in self._keys and name not in _OWN_COLUMNS:
                pass
            case _:
                return None
        if name not in self.used:
            self.used[name] = self._keys[name].settled(self._connection)
        return self.used[name]

    def _bind(self, node: Node, nested: bool) -> None:
        names = [name.lower() for name in node["column_names"]]
        if key := self._key(node):
            column = f"meta.{key.name}" if names[-1] in _OWN_COLUMNS else key.name
            if column not in self.columns:
                self.columns[column] = key.typed(self._connection)
            if len(names) > 1:
                node["column_names"] = ["documents", column]
        elif len(names) == 1 and not nested:
            [name] = names
            if name in self._keys:
                raise QueryError(
                    f'"{name}" is ambiguous: write meta.{name} for the metadata key, or '
                    f"documents.{name} for the document's own."
                )
            if name in (*_BUILT_INS, "current_schema", "documents"):
                raise QueryError(f'No document has the metadata key "{name}".\n{self.listing()}')

    def _bind_as_written(self, node: Node, key: Key) -> None:
        if key.type != "VARCHAR":
            self.columns[f"{key.name} as written"] = key.trimmed
            node["column_names"] = ["documents", f"{key.name} as written"]

    def _check_equality(self, operands: list[Node]) -> None:
        """A quoted value is compared as it is written, unless it is a date with the year first."""
        quoted = _constants(operands, "STRING")
        dates = [text for text in quoted if _YEAR_FIRST.match(text)]
        for node in operands:
            key = self._key(node)
            if key is None:
                if ".".join(node.get("column_names", ())).lower() in ("id", "documents.id"):
                    self._quote_numbers("id", "id", operands)
            elif key.is_date:
                for text in quoted if dates != quoted else ():
                    if not self._is_written(key, text):
                        raise _not_a_date(key, text)
                    self._bind_as_written(node, key)
            elif key.type == "VARCHAR" or (key.is_number and quoted):
                is_cast = any(other["class"] == "CAST" for other in operands)
                if (key.has_written_dates and dates) or (key.doubt and is_cast):
                    raise QueryError(_why_text(key))
                self._refuse_near_misses(key, quoted)
                self._quote_numbers(key.name, key.trimmed, operands)
                self._bind_as_written(node, key)

    def _refuse_near_misses(self, key: Key, quoted: list[str]) -> None:
        for text in quoted if key.has_numbers else ():
            if "." not in text and key.type in ("BIGINT", "HUGEINT"):
                continue
            other = self._find("other_spelling", key.trimmed, text)
            if other and "." in other + text and not self._is_written(key, text):
                raise QueryError(
                    f"No {key.name} is written '{text}', but some are '{other}'. "
                    "To compare numbers, leave out the quotes."
                )

    def _check_order(self, operands: list[Node]) -> None:
        quoted = _constants(operands, "STRING")
        for node in operands:
            is_text = False
            while node.get("function_name", node["type"]) in _WRAPPERS:
                is_text |= node.get("function_name") in ("trim", "lower", "upper")
                node = next(_operands(node))
            key = self._key(node)
            if key and (is_text or key.type == "VARCHAR"):
                self._check_text_order(key, quoted, len(operands) - 1)
            elif key:
                for text in quoted:
                    if key.is_date and not _YEAR_FIRST.match(text):
                        raise _not_a_date(key, text)
                    is_inexact = "." in text and (key.type != "DOUBLE" or text.endswith("0"))
                    if key.is_number and is_inexact:
                        raise QueryError(
                            f"{key.name} holds numbers, and '{text}' may be meant as a version. "
                            "To compare numbers, leave out the quotes."
                        )

    def _check_text_order(self, key: Key, quoted: list[str], others: int) -> None:
        numeric = [text for text in quoted if re.match(r"[-+]?\d", text)]
        if (
            (key.doubt and len(quoted) < others)
            or (key.has_written_dates and numeric)
            or any(map(_YEAR_NOT_FIRST.match, quoted))
        ):
            raise QueryError(_why_text(key))
        for text in numeric:
            if other := self._find("other_shape", key.trimmed, text):
                raise QueryError(
                    f"'{other:.40}' and '{text}' cannot be put in order as text. {_why_text(key)}"
                )

    def _quote_numbers(self, name: str, value: str, others: list[Node]) -> None:
        """Compare text with 7 as with '7', unless some of it is '007'."""
        for node in others:
            for number in _constants([node], "INTEGER", "NUMERIC"):
                if other := self._find("other_spelling", value, number):
                    raise QueryError(
                        f"{number} could also mean the {name} '{other}'. Put the value in quotes, "
                        f"or compare numbers with try_cast({name} AS DOUBLE)."
                    )
                node["literal"] = {"kind": "STRING", "text": number}

    def _find(self, query: str, value: str, given: str) -> str | None:
        row = self._connection.first(f"storage/metadata/{query}", {"given": given}, value=value)
        return row[0] if row else None

    def _is_written(self, key: Key, text: str) -> bool:
        query = f"SELECT true FROM _store.all_documents WHERE {key.trimmed} = {literal(text)}"
        return bool(self._connection.value(f"{query} LIMIT 1"))


def _call_parser(function: str, text: str) -> str:
    with _parser().cursor() as cursor:
        return str(cursor.execute(f"SELECT {function}(?::VARCHAR)", [text]).fetchall()[0][0])


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    """A store's connection would write trees as old clients do, without constants' spellings."""
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def _operands(tree: Any) -> Iterator[Node]:
    """The expressions directly within a node."""
    for part in tree.values() if isinstance(tree, dict) else tree:
        if isinstance(part, dict) and "class" in part:
            yield part
        elif isinstance(part, dict | list):
            yield from _operands(part)


def _constants(nodes: list[Node], *kinds: str) -> list[str]:
    literals = [node["literal"] for node in nodes if node["class"] == "CONSTANT"]
    return [each["text"] for each in literals if each["kind"] in kinds]


def _not_a_date(key: Key, text: str) -> QueryError:
    return QueryError(f"{key.name} holds dates. Write '{text}' like '2024-01-31'.")


def _why_text(key: Key) -> str:
    reason = f", because {key.doubt}" if key.doubt else ""
    return (
        f"{key.name} would be compared as text{reason}. Say how to read it, as in "
        f"try_strptime({key.name}, '%d/%m/%Y') or try_cast({key.name} AS DOUBLE)."
    )
