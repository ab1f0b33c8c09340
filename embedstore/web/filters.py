"""Filters on documents' metadata, as values. The SQL is ours, and none comes from a request."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from embedstore.analysis.overview import key_kinds
from embedstore.errors import UsageError
from embedstore.storage.statements import identifier, literal
from embedstore.store import Store

Value = bool | int | float | Annotated[str, Field(max_length=2000)]

_NUMBER = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: str
    op: Literal["=", "!=", "<", "<=", ">", ">=", "in", "contains"] = "="
    value: Value | Annotated[list[Value], Field(min_length=1, max_length=1000)]


Filters = Annotated[list[Filter], Field(max_length=20)]


def parsed(filters: str | None) -> list[Filter]:
    """From the JSON in a URL."""
    try:
        return TypeAdapter(Filters).validate_json(filters or "[]")
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise UsageError(f"filters must be a JSON list of key, op and value: {reason}.") from error


def condition(store: Store, filters: list[Filter]) -> str | None:
    """SQL for the documents that pass all of them."""
    if not filters:
        return None
    with store.database.read() as connection:
        kinds = key_kinds(connection)
    return " AND ".join(_condition(each, key_kind(kinds, each.key)) for each in filters)


def key_kind(kinds: dict[str, str], key: str) -> str:
    for name, kind in kinds.items():
        if name.lower() == key.lower():
            return kind
    raise UsageError(f"{key!r} is not a metadata key of this store.")


def _condition(given: Filter, kind: str) -> str:
    if isinstance(given.value, list) != (given.op == "in"):
        raise UsageError(f"{given.key}: a list of values goes with the op in, and with no other.")
    key = f"meta.{identifier(given.key)}"
    values = given.value if isinstance(given.value, list) else [given.value]
    texts = [str(each).lower() if isinstance(each, bool) else str(each) for each in values]
    constants = list(map(literal, texts))
    if kind == "list":
        if given.op not in ("=", "!=", "in", "contains"):
            raise UsageError(f"{given.key} holds lists, which have no order.")
        has_any = f"list_has_any({key}, [{', '.join(constants)}])"
        return f"NOT coalesce({has_any}, false)" if given.op == "!=" else has_any
    if given.op == "contains":
        return f"contains(lower({key}), lower({constants[0]}))"
    if kind == "number":
        if wrong := [text for text in texts if not _NUMBER.fullmatch(text)]:
            raise UsageError(f'{given.key} holds numbers, and "{wrong[0]:.40}" is not one.')
        constants = texts
    elif kind == "date":
        if wrong := [text for text in texts if not _is_date(text)]:
            raise UsageError(f'{given.key} holds dates. Write "{wrong[0]:.40}" like 2024-01-31.')
        if all(map(_DAY.fullmatch, texts)):  # a day takes in all of its hours
            key += "::DATE"
    if given.op == "in":
        return f"{key} IN ({', '.join(constants)})"
    return f"{key} {'IS DISTINCT FROM' if given.op == '!=' else given.op} {constants[0]}"


def _is_date(text: str) -> bool:
    try:
        return bool(datetime.fromisoformat(text) and _DAY.match(text))
    except ValueError:
        return False
