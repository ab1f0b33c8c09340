"""A run of records from one source, and the SQL that gets at their fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.ingest.input import Source
from embedstore.numeric import arrays
from embedstore.storage.statements import json_pointer, literal


@dataclass(frozen=True)
class Columns:
    """Records as a table of `row`, `c0`, `c1` and so on, whose real names SQL might not carry."""

    source: Source
    table: pa.Table
    names: Sequence[str]

    @classmethod
    def of(cls, source: Source, table: pa.Table, rows: NDArray[Any] | int) -> Self:
        """`rows` are the records' places in the source, or the first one's."""
        rows = np.arange(rows, rows + len(table)) if isinstance(rows, int) else rows
        numbered = {f"c{index}": column for index, column in enumerate(table.columns)}
        return cls(source, arrays.table(row=rows, **numbered), table.column_names)

    def value(self, name: str) -> str:
        """SQL for a field as text."""
        column = f"c{self.names.index(name)}"
        return _as_text(column, self.table[column].type)

    def is_list(self, name: str) -> bool:
        kind = self.table[f"c{self.names.index(name)}"].type
        return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)

    def is_nested(self, name: str) -> bool:
        kind = self.table[f"c{self.names.index(name)}"].type
        return bool(pa.types.is_nested(kind.value_type if self.is_list(name) else kind))

    def tokens(self, name: str) -> str:
        column = f"c{self.names.index(name)}"
        return f"[{_as_text('item', self.table[column].type.value_type)} FOR item IN {column}]"

    def metadata(self, used: Sequence[str]) -> str:
        pairs = [f"{literal(name)}, c{i}" for i, name in enumerate(self.names) if name not in used]
        return f"json_object({', '.join(pairs)})::VARCHAR" if pairs else "NULL"


@dataclass(frozen=True)
class Objects:
    """Records as a table of `row` and `line`, a JSON object or null. Their keys may vary."""

    source: Source
    table: pa.Table
    names: Sequence[str]
    examples: Mapping[str, Any]
    """Each key's first value."""

    def value(self, name: str) -> str:
        return f"json_extract_string(line, {json_pointer(name)})"

    def is_list(self, name: str) -> bool:
        return isinstance(self.examples[name], list) and not is_styled(self.examples[name])

    def is_nested(self, name: str) -> bool:
        if is_styled(self.examples[name]):
            return False
        values = self.examples[name] if self.is_list(name) else [self.examples[name]]
        return any(isinstance(value, dict | list) for value in values)

    def tokens(self, name: str) -> str:
        return f"""from_json_strict(json_extract(line, {json_pointer(name)}), '["VARCHAR"]')"""

    def metadata(self, used: Sequence[str]) -> str:
        if set(self.names) <= set(used):
            return "NULL"
        dropped = ", ".join(f"{literal(name)}, NULL" for name in used)
        return f"nullif(json_merge_patch(line, json_object({dropped}))::VARCHAR, '{{}}')"


def is_styled(value: Any) -> bool:
    """Whether it is a chat's text in pieces: ["a ", {"type": "bold", "text": "b"}]."""
    if not isinstance(value, list):
        return False
    pieces = [each for each in value if not isinstance(each, str)]
    return bool(pieces) and all(
        isinstance(each, dict)
        and isinstance(each.get("text"), str)
        and "type" in each
        and not {"id", "ts"} & each.keys()
        for each in pieces
    )


def _as_text(value: str, kind: pa.DataType) -> str:
    """SQL that agrees with `values.as_text`."""
    if pa.types.is_floating(kind):
        whole = f"try_cast({value} AS HUGEINT)::VARCHAR"
        plain = f"nullif({value}::VARCHAR, 'nan')"
        return f"coalesce(if({value} = trunc({value}), {whole}, NULL), {plain})"
    is_binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    return f"decode({value})" if is_binary else f"{value}::VARCHAR"


Records = Columns | Objects
