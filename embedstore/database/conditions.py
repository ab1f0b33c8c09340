"""Users' SQL over documents, in which metadata keys are typed columns.

A condition may decide what is removed, so it is parsed first: left alone, DuckDB would cast '1.10'
to 1.1, order dates as text, and take an unknown column `user` for a function of its own.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb

from embedstore.database import metadata
from embedstore.database.connection import Connection
from embedstore.database.metadata import Key
from embedstore.database.statements import identifier, literal
from embedstore.errors import QueryError

Node = dict[str, Any]
"""An expression, as `json_serialize_sql` gives it."""

_OWN_COLUMNS = ("id", "text", "source", "metadata")
_BUILT_INS = ("user", "current_user", "session_user", "current_role", "current_catalog")
_EQUALITIES = ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")
_TEXT_FUNCTIONS = re.compile(
    r"!?~~\*?|(try_)?strptime|left|right|substr(ing)?|split_part|string_split|regexp_\w+"
    r"|(starts|ends)_with|replace|lower|upper|trim"
)


def select_documents(connection: Connection, where: str | None, label: str = "NULL") -> None:
    """Fill the temporary table `selected(id, label)` with the documents that meet `where`.

    Both arguments are SQL expressions. A key that is also a document's own column, such as
    `source`, must be written `meta.source` or `documents.source`.
    """
    binder = _Binder(connection)
    try:
        where, label = binder.bound("true" if where is None else where), binder.bound(label)
        columns = "".join(f", {sql} AS {identifier(name)}" for name, sql in binder.columns.items())
        connection.run("documents/select", columns=columns, where=where, label=label)
    except (duckdb.BinderException, duckdb.ParserException, duckdb.DataError) as error:
        cause = str(error).split("\n\nLINE")[0].split("\nCandidate")[0]
        doubts = [_why_text(key) for key in binder.used if key.doubt]
        raise QueryError("\n".join([cause, *doubts, binder.listing()])) from error


class _Binder:
    """Points each mention of a key at a column, typed or as written, and gathers those columns."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._keys = metadata.keys(connection)
        self.columns: dict[str, str] = {}
        self.used: set[Key] = set()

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
        if not nested and node["type"].startswith("COMPARE_"):
            self._check_comparison(node["type"].removeprefix("COMPARE_") in _EQUALITIES, operands)
        elif not nested and operands and _TEXT_FUNCTIONS.fullmatch(node.get("function_name", "")):
            key = self._key(operands[0])
            if key and key.type != "VARCHAR[]":
                self._bind_as_written(operands[0], key)
        for operand in operands:
            self._visit(operand, nested or node["class"] in ("SUBQUERY", "LAMBDA"))

    def _key(self, node: Node) -> Key | None:
        match [name.lower() for name in node.get("column_names", ())]:
            case ["meta", name]:
                return self._keys.get(name)
            case [name] | ["documents", name] if name not in _OWN_COLUMNS:
                return self._keys.get(name)
        return None

    def _bind(self, node: Node, nested: bool) -> None:
        names = [name.lower() for name in node["column_names"]]
        if key := self._key(node):
            column = f"meta.{key.name}" if names[-1] in _OWN_COLUMNS else key.name
            if column not in self.columns:
                self.columns[column] = key.typed(self._connection)
            self.used.add(key)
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

    def _check_comparison(self, is_equality: bool, operands: list[Node]) -> None:
        for node in operands:
            others = [other for other in operands if other is not node]
            names = [name.lower() for name in node.get("column_names", ())]
            if key := self._key(node):
                if key.type == "VARCHAR":
                    self._check_text(key, others, is_equality)
                else:
                    self._check_typed(node, key, others, is_equality)
            elif names in (["id"], ["documents", "id"]) and is_equality:
                self._quote_numbers("id", "id", others)

    def _check_typed(self, node: Node, key: Key, others: list[Node], is_equality: bool) -> None:
        """A quoted value is compared as it is written, unless it is a date with the year first."""
        quoted = _constants(others, "STRING")
        if key.type.startswith(("DATE", "TIME")):
            for text in quoted:
                if re.match(r"\s*\d{4}\b", text):
                    continue
                if not (is_equality and all(self._is_written(key, each) for each in quoted)):
                    raise QueryError(f"{key.name} holds dates. Write '{text}' like '2024-01-31'.")
                self._bind_as_written(node, key)
        elif key.type in ("BIGINT", "HUGEINT", "DOUBLE") and is_equality and quoted:
            for text in quoted if key.type == "DOUBLE" else ():
                other = self._find("other_spelling", key.trimmed, text)
                if other and not self._is_written(key, text):
                    raise QueryError(
                        f"No {key.name} is written '{text}', but some are '{other}'. "
                        "To compare numbers, leave out the quotes."
                    )
            self._bind_as_written(node, key)
            self._quote_numbers(key.name, key.trimmed, others)

    def _check_text(self, key: Key, others: list[Node], is_equality: bool) -> None:
        if is_equality:
            self._quote_numbers(key.name, key.text, others)
            quoted = _constants(others, "STRING")
            iso_dates = [text for text in quoted if re.match(r"\d{4}-\d", text)]
            is_cast = any(other["class"] == "CAST" for other in others)
            if (key.has_written_dates and iso_dates) or (key.doubt and is_cast):
                raise QueryError(_why_text(key))
            return
        quoted = _constants(others, "STRING")
        numeric = [text for text in quoted if re.match(r"[-+]?\d", text)]
        if (key.doubt and len(quoted) < len(others)) or (key.has_written_dates and numeric):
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
        rows = self._connection.run(f"metadata/{query}", {"given": given}, value=value).fetchall()
        return rows[0][0] if rows else None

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


def _why_text(key: Key) -> str:
    reason = f", because {key.doubt}" if key.doubt else ""
    return (
        f"{key.name} is text{reason}. Say how to read it, as in "
        f"try_strptime({key.name}, '%d/%m/%Y') or try_cast({key.name} AS DOUBLE)."
    )
