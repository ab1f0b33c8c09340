"""A sync removes only what its source really lost, and groups lose no events."""

import gzip
from pathlib import Path

import openpyxl
import pytest
from support import assert_counts, cli, contents, run, texts

from embedstore import Store
from embedstore.errors import InputError, UsageError


@pytest.fixture
def store():
    return Store("s.duckdb", missing_ok=True)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())


@pytest.mark.parametrize("given", ["file", "folder"])
@pytest.mark.parametrize("blank", ["", " \n"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.txt", "a.json.gz"])
def test_a_failed_export_removes_nothing(store, name, blank, given):
    path = f"in/{name}"
    write({path: "text\nkept\n" if "csv" in name else '{"text": "kept"}', "in/other.txt": "x"})
    source = path if given == "file" else "in"
    store.add_files(source)
    before = texts(store)
    write({path: blank})
    with pytest.raises(InputError, match=rf"{name} is blank.*remove --where"):
        store.add_files(source, sync=True)
    assert texts(store) == before


def test_an_empty_sheet_is_a_failed_export_but_an_empty_table_is_not(store):
    write({"a.csv": "text\nrow\n", "a.json": '[{"text": "object"}]', "new.txt": ""})
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "cell"
    book.save("a.xlsx")
    store.add_files(["a.csv", "a.json", "a.xlsx"])
    write({"a.csv": "text\n", "a.json": "[]"})
    openpyxl.Workbook().save("a.xlsx")
    assert store.add_files(["a.csv", "a.json", "new.txt"], sync=True).removed == 2
    with pytest.raises(InputError, match="is blank"):
        store.add_files("a.xlsx", sync=True)


@pytest.mark.parametrize("emptied", ["in", "in/mount"])
def test_an_unmounted_folder_removes_nothing(store, emptied):
    write({"in/mount/a.txt": "a", "in/mount/b.txt": "b", "in/c.txt": "c", "other.txt": "other"})
    store.add_files(["in", "other.txt"])
    Path(emptied).rename("away")
    write({f"{emptied}/.DS_Store": ""})
    with pytest.raises(InputError, match="not mounted") as caught:
        store.add_files("in", sync=True)
    assert len(texts(store)) == 4
    store.remove(where=str(caught.value).split('"')[1])
    assert texts(store) == (["other"] if emptied == "in" else ["c", "other"])


def test_a_file_that_is_now_skipped_keeps_its_documents(store):
    write({f"in/{name}": name for name in ("a.yaml", "b", "sub/c", "d", ".e", "only/f")})
    store.add_files(["in/.e", "in"])
    Path("in/b").write_bytes(bytes(range(256)))
    Path("in/sub").rename("moved")
    Path("in/sub").symlink_to("../moved")
    for name in ("in/d", "in/only/f"):
        Path(name).unlink()
    report = store.add_files("in", sync=True)
    assert (report.removed, texts(store)) == (2, [".e", "a.yaml", "b", "sub/c"])
    assert "documents stay: 3" in report.notes[-1]


def test_standard_input_syncs_only_under_a_name(store):
    run("add", store.path, "-", input="earlier\n")
    assert "--source" in run("add", store.path, "-", "--sync", input="x\n", code=2).stderr
    for lines in ("one\ntwo\n", "two\nthree\n"):
        run("add", store.path, "-", "--source", "feed", "--sync", input=lines)
    run("add", store.path, "-", "--source", "feed", "--sync", input="", code=1)
    assert texts(store) == ["earlier", "three", "two"]


def test_python_syncs_spare_documents_without_ids(store):
    store.add(["appended"])
    store.add(["a", "b"], ids=[1, 2])
    assert store.add(["a"], ids=[1], sync=True).removed == 1
    assert texts(store) == ["a", "appended"]


def test_a_named_source_follows_an_edited_query_and_is_no_path():
    def query(rows):
        return f"SELECT 'row ' || range AS text FROM range({rows})"

    write({"home/a.txt": "file"})
    store = Store.create("home/s.duckdb")
    store.add_sql(query(3), source="tickets")
    assert store.add_sql(query(2), source="tickets", sync=True).removed == 1
    assert store.add_files("home", sync=True).removed == 0
    assert "--source" in store.add_sql(query(1), sync=True).notes[-1]
    merged = Store("merged.duckdb", missing_ok=True)
    merged.merge([store])
    assert merged.remove(where="source = 'tickets'").removed == 2
    with pytest.raises(UsageError, match="folder"):
        store.add_files("home", source="tickets")


def test_a_synced_file_stays_under_its_new_split(store):
    write({"a.txt": "alone\n\ntwo\nlines\n"})
    store.add_files("a.txt")
    store.add_files("a.txt", split="paragraph", sync=True)
    assert store.add_files("a.txt", split="paragraph").unchanged == 2
    with pytest.raises(InputError, match="twice"):
        store.add_files("a.txt")


DAYS = {
    "day1.csv": "user,item,at,land\nu,A,2024-01-01 10:00,no\n"
    "u,C c,2024-01-03,no\nv,A,2024-01-01,se\n",
    "day2.csv": "user,item,at,land\nu,B,2024-01-02,no\nv,A,2024-01-02,dk\nw,B,2024-01-02,fi\n",
}
EVENTS = {"text": "item", "group": "user", "order": "at"}


@pytest.fixture
def sequences():
    write(DAYS)
    store = Store.create("s.duckdb", items=True, left=0, right=1)
    store.add_files("day1.csv", **EVENTS)
    return store


def test_a_days_events_do_not_replace_a_groups_history(sequences):
    with pytest.raises(InputError, match=r"lack: 3,.*--append.*--replace"):
        sequences.add_files("day2.csv", **EVENTS)
    assert sequences.add_files(DAYS, **EVENTS).replaced == 2
    cli("add", "s.duckdb", "day2.csv", "--text", "item", "--group", "user", "--replace")
    assert texts(sequences) == ["A", "B", "B"]


@pytest.mark.parametrize("order", ["at", None])
def test_appending_equals_adding_all_and_is_safe_to_retry(order):
    write(DAYS)
    options = {**EVENTS, "order": order}
    daily, whole = (Store.create(f"{n}.duckdb", items=True, left=0, right=1) for n in "ab")
    whole.add_files(DAYS, **options)
    daily.add_files("day1.csv", **options)
    assert daily.add_files("day2.csv", append=True, dry_run=True, **options).replaced == 2
    daily.add_files("day2.csv", append=True, **options)
    for again in ("day2.csv", DAYS):
        report = daily.add_files(again, append=True, **options)
        assert (report.added, report.replaced) == (0, 0)
    first = ["A", "B", "C c"] if order else ["A", "C c", "B"]
    assert_counts(daily, [first, ["A", "A"], ["B"]], left=0, right=1)
    assert contents(daily) == contents(whole)


def test_an_event_is_known_however_its_time_is_written(sequences):
    event = {"user": "u", "item": "A", "at": "2024-01-01T11:00:00+01:00", "land": "no"}
    sequences.rebuild()
    assert sequences.add([event], append=True, **EVENTS).unchanged == 1
    sequences.add([event, event], append=True, **EVENTS)
    assert_counts(sequences, [["A", "A", "C c"], ["A"]], left=0, right=1)


def test_appended_files_may_overlap_each_other_and_lack_columns(sequences):
    write({"a.csv": "user,item,at\nv,B,2024-01-02 01:00 PM\n"})
    write({"b.csv": "user,item,at\nv,B,2024-01-02 13:00\nv,D,2024-01-02 9:00 AM\n"})
    sequences.add_files(["a.csv", "b.csv"], append=True, **EVENTS)
    found = sequences.sql("SELECT text, metadata FROM documents WHERE id = 'v'")
    assert found == [("A D B", '{"land":"se"}')]


def test_appended_events_are_neither_doubled_nor_lost_by_other_commands(sequences):
    sequences.snapshot("earlier.duckdb")
    sequences.add_files("day2.csv", append=True, **EVENTS)
    with pytest.raises(InputError, match="--order in every add"):
        sequences.add_files("day2.csv", append=True, text="item", group="user")
    with pytest.raises(InputError, match="--replace"):
        sequences.add_files("day1.csv", sync=True, **EVENTS)
    with pytest.raises(InputError, match="--replace"):
        sequences.merge(["earlier.duckdb"])


def test_events_stored_without_marks_are_known_in_their_own_file(sequences):
    sequences.sql("UPDATE _store.recent_documents SET events = NULL", write=True)  # as in format 1
    for day in DAYS:
        sequences.add_files(day, append=True, **EVENTS)
    assert_counts(sequences, [["A", "B", "C c"], ["A", "A"], ["B"]], left=0, right=1)


def test_a_name_takes_over_its_files_documents(store):
    write({"a.txt": "one\ntwo\n"})
    store.add_files("a.txt")
    store.add_files("a.txt", source="export", sync=True)
    assert store.sql("SELECT source, count(*) FROM documents GROUP BY ALL") == [("export", 2)]
