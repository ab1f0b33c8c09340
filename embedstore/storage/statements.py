"""Load the statements in sql/, and quote what cannot be bound as a value."""

import re
from functools import cache
from pathlib import Path

from embedstore.errors import UsageError

_PACKAGE = Path(__file__).parent.parent
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
"""Inside the package once installed, and beside it in a checkout."""


def statement(name: str, /, **fragments: object) -> str:
    """The text of `sql/<name>.sql`, with each `{placeholder}` replaced by a fragment of SQL."""
    return re.sub(r"(?<!\\[pPx])\{([a-z_]+)\}", lambda match: str(fragments[match[1]]), _read(name))


def private(name: str) -> str:
    """A macro of the store's own, which users do not see."""
    return f"_store.{name}"


def identifier(name: str) -> str:
    return '"' + _without_nul(name).replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + _without_nul(text).replace("'", "''") + "'"


def json_pointer(key: str) -> str:
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise UsageError(f"{text!r} holds a NUL character, which SQL cannot carry.")
    return text


@cache
def _read(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")
