import bz2
import csv
import gzip
import io
import json
import lzma
import resource
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_counts, cli, run, texts
from xopen import xopen

from embedstore import Store
from embedstore.errors import InputError, UsageError

ROWS = [
    {"id": "007", "text": 'Café "crème"; it’s très bon, non?', "kind": "food"},
    {"id": "7", "text": "two\nlines, and a tab\there", "kind": "form"},
    {"id": "x1", "text": "#not a comment: the naïve señor paid €5", "kind": "money"},
]


def as_csv(delimiter=",", end="\n"):
    writer = csv.DictWriter(
        buffer := io.StringIO(), ROWS[0], delimiter=delimiter, lineterminator=end
    )
    writer.writeheader()
    writer.writerows(ROWS)
    return buffer.getvalue()


LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FILES = {
    "plain.csv": as_csv().encode(),
    "semicolons.csv": as_csv(";").encode(),
    "tabs.tsv": as_csv("\t").encode(),
    "bom.csv": as_csv().encode("utf-8-sig"),
    "utf16.csv": as_csv("\t").encode("utf-16"),
    "utf16be.CSV": as_csv().encode("utf-16-be"),
    "windows.csv": as_csv(";").replace("\n", "\r\n").encode("cp1252"),
    "title.csv": ("Ticket export\nMade on Monday,,\n\n" + as_csv() + "\n,,\n").encode(),
    "sep.csv": ("sep=;\n" + as_csv(";")).encode(),
    "capitals.csv": as_csv().replace("id,text", "ID, Text ").encode(),
    "lines.jsonl": LINES.encode(),
    "blank.ndjson": LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "array.json": json.dumps(ROWS, indent=2).encode("utf-16"),
    "oneline.json": json.dumps(ROWS).encode(),
    "a.csv.gz": gzip.compress(as_csv().encode()),
    "a.jsonl.bz2": bz2.compress(LINES.encode()),
    "a.jsonl.xz": lzma.compress(LINES.encode()),
}


@pytest.fixture
def store():
    return Store("s.duckdb", missing_ok=True)


def stored(store):
    rows = store.sql("SELECT id, text, metadata->>'kind' FROM documents ORDER BY id")
    return [dict(zip(ROWS[0], row, strict=True)) for row in rows]


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(store, name):
    Path(name).write_bytes(FILES[name])
    assert store.add_files(name, id="id").added == 3
    assert stored(store) == ROWS


def test_parquet_zstd_and_excel(store):
    pd.DataFrame(ROWS).to_parquet("a[1].parquet")
    with xopen("a.jsonl.zst", "wt") as file:
        file.write(LINES)
    book = openpyxl.Workbook()
    for row in (["A title"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)):
        book.active.append(row)
    book.save("a.xlsx")
    for name in ("a[1].parquet", "a.jsonl.zst", "a.xlsx"):
        store.add_files(name, id="id")
        assert stored(store) == ROWS
        store.remove(where="true")
    book.create_sheet("more").append(["text"])
    book.save("a.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        store.add_files("a.xlsx")


@pytest.mark.parametrize("table", [list, iter, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_python_tables(store, table):
    store.add(table(ROWS), id="id")
    assert stored(store) == ROWS


@pytest.mark.parametrize("column", [list, iter, pd.Series, pl.Series, pa.array])
def test_python_columns_with_a_gap(store, column):
    report = store.add(column(["a b", None, "c"]))
    assert (report.added, report.empty, texts(store)) == (2, 1, ["a b", "c"])


def test_token_lists_in_a_text_store_are_not_cut_again():
    store = Store.create("s.duckdb")
    store.add([["New York", "c++"], "plain text", ("e-mail", 7)])
    assert_counts(store, [["new york", "c++"], ["plain", "text"], ["e-mail", "7"]])
    store.rebuild(window=1)
    assert_counts(store, [["new york", "c++"], ["plain", "text"], ["e-mail", "7"]])


def test_sql_over_a_database_and_over_files(store):
    pd.DataFrame(ROWS).to_parquet("a.parquet")
    with duckdb.connect("warehouse.duckdb") as connection:
        connection.execute("CREATE TABLE tickets AS FROM 'a.parquet'")
    cli("add", store.path, "warehouse.duckdb", "--sql", "FROM tickets", "--id", "id")
    assert stored(store) == ROWS
    assert store.add_sql("FROM 'a.parquet'", id="id").added == 0
    assert store.add_sql("FROM 'a.parquet'", id="id").unchanged == 3


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("cut.jsonl.gz", gzip.compress(LINES.encode() * 50)[:-20], "cut short"),
        ("cut.csv.xz", lzma.compress(as_csv().encode())[:-20], "cut short"),
        ("ragged.csv", b"id,text\n1,fine\n2,one,two\n3,fine\n4,fine\n", "line 3"),
        ("quote.csv", b'id,text\n1,fine\n2,"never closed\n3,lost\n', "line 3"),
        ("binary.txt", bytes(range(256)) * 8, "binary"),
        ("twice.csv", b"id,text\n1,one\n1,other\n", "row 2.*row 3"),
        ("noid.csv", b"id,text\n1,one\n,other\n", "row 3"),
        ("which.csv", b"id,subject,message\n1,a,b\n", "subject, message"),
        ("open.json", b'[{"id": 1, "text": "a"},', "cut short"),
        ("list.jsonl", b'{"id": 1, "text": "a"}\n[1]\n', "line 2"),
        ("fake.parquet", b"not parquet", "Parquet"),
        ("fake.xlsx", b"not excel", "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files_are_named_and_nothing_is_added(store, name, data, message):
    Path(name).write_bytes(data)
    Path("good.csv").write_text("id,text\n9,good\n")
    with pytest.raises(InputError, match=message) as caught:
        store.add_files([name]) if name == "binary.txt" else store.add_files(
            ["good.csv", name], id="id"
        )
    assert name in str(caught.value)
    assert not store.path.exists()


def test_a_late_accent_decides_the_encoding(store):
    Path("a.txt").write_bytes(b"plain line\n" * 50_000 + "un café très léger\n".encode("cp1252"))
    store.add_files("a.txt")
    assert texts(store)[-1] == "un café très léger"


def test_json_keys_may_vary_and_half_an_emoji_is_no_obstacle(store):
    Path("a.jsonl").write_text(
        '{"text": "cut \\ud83d", "n": 1}\n{"text": null}\n{"text": "b", "tags": ["x"]}\n'
    )
    assert store.add_files("a.jsonl").empty == 1
    assert store.sql("SELECT metadata FROM documents ORDER BY text") == [
        ('{"tags":["x"]}',),
        ('{"n":1}',),
    ]


def test_text_can_repeat_and_an_id_column_is_not_used_unasked(store):
    Path("a.csv").write_text("id,subject,body\n1,Hello,there\n1,Good,bye\n")
    store.add_files("a.csv", text=["subject", "body"])
    assert texts(store) == ["Good\n\nbye", "Hello\n\nthere"]


def test_a_folder_skips_hidden_and_binary_files_and_the_store():
    store = Store.create("s.duckdb")
    Path("sub").mkdir()
    for name, data in {
        "1001": b"old mail",
        "sub/a.md": b"# notes",
        ".hidden": b"x",
        "a.png": b"x",
        "blob": bytes(range(256)),
    }.items():
        Path(name).write_bytes(data)
    report = store.add_files(".")
    assert (texts(store), report.skipped_files) == (["# notes", "old mail"], 4)
    assert store.add_files(".").unchanged == 2


def test_standard_input_is_always_appended(store):
    for _ in range(2):
        run("add", store.path, "-", input="one\ntwo\n")
    assert texts(store) == ["one", "one", "two", "two"]


def test_a_dry_run_shows_tokens_and_changes_nothing(store):
    Path("a.csv").write_bytes(FILES["plain.csv"])
    assert "café | crème | it's" in cli("add", store.path, "a.csv", "--dry-run").stdout
    assert not store.path.exists()


def test_a_list_column_makes_an_item_store(store):
    Path("a.jsonl").write_text('{"n": 1, "items": ["Ab", "007", 7]}\n{"n": 2, "items": []}\n')
    assert "item store" in cli("add", store.path, "a.jsonl").stderr
    assert_counts(store, [["Ab", "007", "7"]], baskets=True)


def test_events_are_grouped_and_ordered():
    Path("a.csv").write_text("user,song,at,land\nu,C c,10,no\nv,A,1,se\nu,A,9,no\nu,B,2,no\n")
    store = Store.create("s.duckdb", items=True, left=0, right=1)
    store.add_files("a.csv", text="song", group="user", order="at")
    assert_counts(store, [["B", "A", "C c"], ["A"]], left=0, right=1)
    assert store.sql("SELECT metadata FROM documents WHERE id = 'u'") == [('{"land":"no"}',)]
    with pytest.raises(InputError, match="cannot order by"):
        store.add([{"user": 1, "song": "A", "at": "01/02/2024"}], group="user", order="at")


def test_limits_are_refused_under_a_memory_cap():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))

    with gzip.open("endless.txt.gz", "wb", compresslevel=1) as file:
        for _ in range(300):
            file.write(b"word" * 2**18)
    Path("basket.txt").write_text(" ".join(map(str, range(200_000))))
    Path("token.txt").write_text("x" * 5000)
    Store.create("s.duckdb", items=True)
    for name in ("endless.txt.gz", "basket.txt", "token.txt"):
        assert (
            "limit" in run("add", "s.duckdb", name, "--threads", 2, code=1, preexec_fn=cap).stderr
        )


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("header", [["id", "text"], ["message"]])
def test_long_quoted_prose_does_not_hide_the_delimiter(store, delimiter, header):
    prose = 'He said, "no; never", twice,\tat C:\\new \\"here\\"\0.\n' * 900 + "the\nend"
    rows = [[f"{number}", f"{number} {prose}"][-len(header) :] for number in range(3)]
    with Path("a.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])
    store.add_files("a.csv")
    assert texts(store) == [row[-1] for row in rows]


def test_any_line_of_white_space_ends_a_paragraph(store):
    Path("a.txt").write_bytes("a\n\v\nb\n\x85\nc\n\xa0\nd".encode())
    store.add_files("a.txt", split="paragraph")
    assert texts(store) == list("abcd")


def test_unquoted_tabs_never_lose_rows(store):
    Path("a.tsv").write_text('id\ttext\n1\t"Hello" he said\n2\t5" nails\n')
    store.add_files("a.tsv")
    assert texts(store) == ['"Hello" he said', '5" nails']
    Path("b.tsv").write_text('id\ttext\n1\t"opens\n2\tmiddle\n3\tcloses"\n')
    with pytest.raises(InputError, match="--no-quotes"):
        store.add_files("b.tsv")
    assert store.add_files("b.tsv", quotes=False).added == 3


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("stray.txt", "Größe café\nschön ".encode() + b"\x92", "line 2.*--encoding"),
        ("wrapped.json", b'{"data": [{"text": "a"}, {"text": "b"}]}', "nested"),
        ("columns.json", b'{"text": {"0": "a", "1": "b"}}', "nested"),
        ("arrays.jsonl", b'["a", "b"]\n["c"]\n', "line 2"),
        ("titled.csv", b"Report\nid;review\n1;good, fast\n2;bad\n", "id, review"),
        ("title.csv", b'"My" report\nid,text\n1,a\n', "line 1.*quote"),
        ("column.csv", b'text\n"two\nlines"\n"Hi" he said\n', "line 4.*quote"),
        ("short.tsv", b'id\ttext\tn\n1\t"a\tb"\n', "line 2"),
        ("late.csv", b"kind,message\ntext,hello\nimage,bye\n", "kind, message"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_could_be_misread_are_refused(store, name, data, message):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        store.add_files(name)


def test_numbers_and_gaps_from_data_frames(store):
    nan = float("nan")
    store.add(
        [
            {"text": nan, "y": 1},
            {"text": "a", "y": nan},
            {"text": "b", "Y": 1},
            {"text": "c", "y": 1},
        ]
    )
    assert store.remove(where="y < 2").removed == 2
    store.add(["zero", "one"], ids=[0.0, 1.0])
    assert store.remove(pd.Series([0, 1]).to_numpy()).removed == 2
    assert texts(store) == ["a"]
    items = Store.create("items.duckdb", items=True)
    items.add(pa.table({"items": [[1.0, 2.5]]}))
    items.add([[1, 2.5], [1.0]])
    assert dict(items.sql("SELECT word, count FROM unigrams")) == {"1": 3, "2.5": 2}


def test_a_missing_token_is_not_the_word_none(topics):
    topics.add(["none nan moon"] * 5)
    topics.refresh()
    lists = [["moon"], ["moon", None], ["moon", float("nan")], ["moon", pd.NA]]
    assert len({row.tobytes() for row in topics.embed(lists)}) == 1
    topics.add(pa.table({"text": [[1e16, float("nan")]]}))
    assert "10000000000000000" in texts(topics)


@pytest.mark.parametrize("lists", [[["a b c"]], [["a b"], ["c"], ["d e"]], [["a b c", "d e f"]]])
def test_sentences_in_lists_are_not_taken_for_words(topics, lists):
    for use in (topics.add, topics.embed):
        with pytest.raises(InputError, match="hold sentences"):
            use(lists)
    assert Store.create("items.duckdb", items=True).add(lists).added == len(lists)


def test_rows_that_repeat_an_id_with_other_metadata_are_reported(store):
    Path("a.csv").write_text("id,text,tag\n1,same,old\n1,same,new\n2,b,x\n2,b,x\n")
    report = store.add_files("a.csv", id="id")
    assert (report.added, report.replaced, report.unchanged) == (2, 1, 1)
    assert "overruled" in report.notes[-1] and ": 1, such as '1'" in report.notes[-1]
    assert store.sql("SELECT metadata->>'tag' FROM documents WHERE id = '1'") == [("new",)]


@pytest.mark.parametrize(
    ("name", "option"),
    [("a.csv", {"sheet": "x"}), ("a.jsonl", {"delimiter": ";"}), ("folder", {"id": "id"})],
)
def test_an_option_that_no_input_uses_is_refused(store, name, option):
    Path("folder").mkdir()
    for file, text in {"a.csv": as_csv(), "a.jsonl": LINES, "folder/a.txt": "text"}.items():
        Path(file).write_text(text)
    with pytest.raises(UsageError, match=f"--{next(iter(option))} does not apply"):
        store.add_files(name, **option)
    with pytest.raises(UsageError, match="--encoding does not apply"):
        store.add(["a"], encoding="utf-8")
    assert not store.path.exists()


def test_input_on_another_drive_keeps_its_full_path(store, monkeypatch):
    def no_way(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    Path("a.txt").write_text("far away")
    monkeypatch.setattr("os.path.relpath", no_way)
    store.add_files("a.txt")
    assert store.sql("SELECT source FROM documents") == [(Path("a.txt").resolve().as_posix(),)]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_files_and_records_are_cut_into_the_same_paragraphs(store, end):
    text = "\n one\ntwo \n \t\n\nthree\n\u00a0\nfour\n".replace("\n", end)
    Path("a.txt").write_bytes(text.encode())
    store.add_files("a.txt", split="paragraph")
    store.add([text, " "], ids=["r", "blank"], split="paragraph")
    rows = store.sql("SELECT id, replace(text, chr(13), '') FROM documents")
    pieces = [" one\ntwo ", "three", "four"]
    assert [text for _, text in rows] == [*pieces, *pieces, ""]
    assert [name for name, _ in rows[3:]] == ["r#1", "r#2", "r#3", "blank"]
