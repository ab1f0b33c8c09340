"""Excel's cells, compressed tables, and the edges of JSON."""

import json
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli_json, run, texts
from xopen import xopen

from embedstore import Store
from embedstore.errors import InputError
from embedstore.ingest.readers.json_scan import scan
from embedstore.numeric import arrays

CELLS = [
    (1e-12, "1e-12"),
    (0.00001, "0.00001"),
    (0.000123456789012, "0.000123456789012"),
    (1.1 * 3 + 1e-15, "3.3"),
    (-2.5, "-2.5"),
    (0, "0"),
    (700, "700"),
    (4111111111111111, "4111111111111111"),
    (1234567890123450000, "1234567890123450000"),
    (1.5e300, "1.5e+300"),
    ("007", "007"),
    (True, "true"),
    (False, "false"),
    (date(2024, 3, 5), "2024-03-05 00:00:00"),
    (datetime(2024, 3, 5, 10, 30), "2024-03-05 10:30:00"),
    (datetime(2024, 3, 5, 10, 30, 1, 250_000), "2024-03-05 10:30:01.250"),
    (time(10, 30), "10:30:00"),
    (time(0, 0), "00:00:00"),
    (timedelta(hours=30, minutes=5), "30:05:00"),
    (timedelta(seconds=-90), "-00:01:30"),
    ("#DIV/0!", ""),
    (None, ""),
]


@pytest.fixture
def store():
    return Store("s.duckdb", missing_ok=True)


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def metadata(store):
    rows = store.sql("SELECT metadata FROM documents ORDER BY text")
    return [json.loads(text, parse_constant=pytest.fail) for (text,) in rows]


def nested(levels):
    """A document of so many levels, as JSON."""
    return '{"text": "moon", "deep": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


def nested_dict(levels):
    value = {}
    for _ in range(levels - 1):
        value = {"deep": value}
    return {"text": "moon", **value}


def test_excel_cells(store):
    rows = ([f"row {place:02}", cell] for place, (cell, _) in enumerate(CELLS))
    workbook(["text", "cell"], *rows).save("a.xlsx")
    store.add_files("a.xlsx")
    assert [each["cell"] for each in metadata(store)] == [text for _, text in CELLS]


def test_excel_sheets(store):
    book = workbook(["text"], ["shown"])
    book.create_sheet("blank")
    hidden = book.create_sheet("hidden")
    hidden.sheet_state = "hidden"
    hidden["C3"], hidden["C4"] = "text", "concealed"
    book.save("a.xlsx")
    store.add_files("a.xlsx")
    assert texts(store) == ["shown"]
    store.add_files("a.xlsx", sheet="hidden")
    assert texts(store) == ["concealed", "shown"]
    assert store.add_files("a.xlsx", sheet="blank").added == 0
    with pytest.raises(InputError, match=r'no sheet "other".*blank, hidden'):
        store.add_files("a.xlsx", sheet="other")


def test_an_impossible_duration_is_refused(store):
    book = workbook(["text", "took"], ["a", 1e18])
    book.active["B2"].number_format = "[h]:mm"
    book.save("a.xlsx")
    with pytest.raises(InputError, match="too large"):
        store.add_files("a.xlsx")


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_compressed_tables(store, name, compression):
    pq.write_table(pa.table({"text": ["one", "two"]}), "a.parquet", row_group_size=1)
    workbook(["text"], ["one"], ["two"]).save("a.xlsx")
    packed = Path(f"{name}.{compression}")
    with xopen(packed, "wb") as file:
        file.write(Path(name).read_bytes())
    store.add_files(packed)
    assert texts(store) == ["one", "two"]
    packed.write_bytes(packed.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        store.add_files(packed)


def test_parquet_that_is_only_named_as_compressed(store):
    pq.write_table(pa.table({"text": ["one"]}), "a.parquet.gz", compression="gzip")
    store.add_files("a.parquet.gz")
    assert texts(store) == ["one"]


@pytest.mark.parametrize("other", ['{"text": "b", "n": 1}', '\n {"text": "b", "n": 1}'])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1,", 1),
        ("[1, ] ", [1]),
        ("nan", None),
        ("NaN", None),
        ("[-inf, Infinity, -NAN]", [None] * 3),
        ('"nan, ] \\" inf,}",', 'nan, ] " inf,}'),
    ],
)
def test_lax_json_reads_alike_on_any_line(store, written, value, first, other):
    lines = [f'{{"text": "a", "n": {written}}}', other]
    Path("a.jsonl").write_text("\n".join(lines if first else reversed(lines)))
    store.add_files("a.jsonl")
    assert metadata(store) == [{"n": value}, {"n": 1}]


def test_a_number_that_python_cannot_read_is_refused(store):
    Path("a.jsonl").write_text('{"text": "a", "n": 1}\n{"text": "b", "n": ' + "9" * 5000 + "}")
    with pytest.raises(InputError, match=r"line 2.*too long"):
        store.add_files("a.jsonl")


def test_the_deepest_json_can_be_searched(topics):
    lax = '{"text": "moon", "deep": nan}'
    brackets = json.dumps({"text": "moon", "deep": "[" * 500})
    Path("a.jsonl").write_text("\n".join([nested(100), lax, brackets]))
    topics.add_files("a.jsonl")
    topics.add([nested_dict(100)])
    topics.add(["moon"], metadata=[nested_dict(100)])
    hits = cli_json("search", topics.path, "moon", "-k", 500)
    assert sum("deep" in json.dumps(hit) for hit in hits) == 5


@pytest.mark.parametrize("levels", [101, 5000, 10**6])
@pytest.mark.parametrize("layout", ['{{"text": "a"}}\n{}\n', '[{{"text": "a"}},\n{}]', "\n{}"])
def test_deeper_json_is_refused(store, layout, levels):
    Path("a.json").write_text(layout.format(nested(levels)))
    with pytest.raises(InputError, match=r"a\.json, line 2.*limit of 100 levels"):
        store.add_files("a.json")


@pytest.mark.parametrize("levels", [101, 5000, 10**6])
def test_deeper_dicts_are_refused(store, levels):
    deep = nested_dict(levels)
    with pytest.raises(InputError, match="limit of 100 levels"):
        store.add([deep])
    with pytest.raises(InputError, match="limit of 100 levels"):
        store.add(["a"], metadata=[deep])


def test_dicts_that_json_cannot_hold_are_refused(store):
    circular = {"text": "a"}
    circular["self"] = [circular]
    for value, cause in ((circular, "Circular"), ({"text": "a", (1, 2): 3}, "tuple")):
        with pytest.raises(InputError, match=cause):
            store.add([value])
        with pytest.raises(InputError, match=cause):
            store.add(["a"], metadata=[value])


def plain_scan(value):
    if isinstance(value, dict | list):
        parts = [
            plain_scan(each) for each in (value.values() if isinstance(value, dict) else value)
        ]
        return 1 + max((depth for depth, _ in parts), default=0), any(lax for _, lax in parts)
    return 0, isinstance(value, float) and not abs(value) < float("inf")


WORDS = st.text('[]{}"\\,nai é')
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
)


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(VALUES, min_size=2, max_size=4))
def test_the_scan_agrees_with_a_walk(values):
    depths, lax = scan(arrays.strings(map(json.dumps, values))[1:])
    assert list(zip(depths, lax, strict=True)) == [plain_scan(each) for each in values[1:]]


def test_parquet_from_a_pipe(store):
    pq.write_table(pa.table({"text": ["one"]}), "a.parquet")
    data = Path("a.parquet").read_bytes().decode("latin-1")
    run("add", store.path, "-", "--format", "parquet", input=data, encoding="latin-1")
    assert texts(store) == ["one"]


def test_csv_limits_of_the_process_are_left_alone():
    Path("a.csv").write_text("message;n\n" + "word " * 100_000 + ";1\n")
    script = """
import csv, embedstore
csv.field_size_limit(1000)
store = embedstore.Store.create("s.duckdb")
assert store.add_files("a.csv", text="message").added == 1
assert csv.field_size_limit() == 1000
"""
    subprocess.run([sys.executable, "-c", script], check=True)
