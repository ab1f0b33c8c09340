"""Stores of older formats. Each kept one is a snapshot that the release of its format wrote."""

import gzip
from pathlib import Path

import duckdb
import numpy as np
import pytest
from support import assert_counts, cli, contents

from embedstore import Store
from embedstore.storage import schema, statements

KEPT = Path(__file__).parent / "stores"
TEXTS = ["the cat sat on the mat", "the dog sat on the log", "a cat and a dog"]
TABLES = "documents vectors vectors_small document_vectors refreshes mine seen"


@pytest.fixture(params=range(1, schema.FORMAT_VERSION))
def old(request):
    path = Path("old.duckdb")
    path.write_bytes(gzip.decompress((KEPT / f"{request.param}.duckdb.gz").read_bytes()))
    return Store(path)


def stock(query, path="old.duckdb"):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute(query).fetchall()


def test_a_store_that_is_only_read_answers_and_stays_untouched(old):
    before = old.path.read_bytes()
    old.path.chmod(0o444)
    assert_counts(old, [text.split() for text in TEXTS])
    assert old.neighbors("mat", 1)[0][0] == "log"
    assert [hit.id for hit in old.search("cat", where="date < '2020-01-01'")] == ["c"]
    assert old.remove(where="year > 2020", dry_run=True).examples == ("a", "b")
    assert old.add(["x"], ids=["a"], dry_run=True, sync=True).removed == 2
    assert old.check().ok and old.refresh().outcome == "unchanged"
    old.snapshot("copy.duckdb")
    merged = Store("merged.duckdb", missing_ok=True)
    merged.merge([old])
    assert contents(merged) == contents(Store("copy.duckdb")) == contents(old)
    assert old.path.read_bytes() == before
    merged.snapshot(old.path)  # it is still a snapshot, and so may be replaced


def test_the_first_write_migrates_all_of_it(old):
    def everything():
        return [stock(f"FROM {table} ORDER BY ALL") for table in TABLES.split()]

    before, small = everything(), old.vectors("small").matrix
    hits = old.search("cat log")
    old.sql("SELECT twice(21)", write=True)
    assert stock("SELECT format_version FROM _store.info") == [(schema.FORMAT_VERSION,)]
    assert everything() == before and old.check().ok
    assert_counts(old, [text.split() for text in TEXTS])
    assert old.search("cat log") == hits
    assert stock("SELECT id FROM search('mat', k := 1)") == [("a",)]
    np.testing.assert_array_equal(Store(old.path).vectors("small").matrix, small)
    old.add(["the cat ran"])
    assert old.remove(where="date < '2020-01-01'").examples == ("c",)
    assert old.refresh().words == 8
    old.compact()
    assert_counts(old, [text.split() for text in [*TEXTS[:2], "the cat ran"]])

    columns = (
        "SELECT table_name, column_name, data_type FROM duckdb_columns() "
        "WHERE schema_name = '_store' ORDER BY table_name, column_index"
    )
    assert stock(columns) == stock(columns, Store.create("new.duckdb").path)


def test_a_write_that_fails_leaves_the_old_format(old, monkeypatch):
    before, read = stock("FROM _store.info"), statements._read
    cli("remove", old.path, "--where", "nothing = 1", code=1)
    monkeypatch.setattr(
        statements, "_read", lambda name: read(name) + "FROM missing;" * ("migrations" in name)
    )
    cli("remove", old.path, "a", code=1)
    assert stock("FROM _store.info") == before
    assert stock("FROM duckdb_tables() WHERE table_name = 'metadata_kinds'") == []


def test_an_old_store_cuts_text_as_before_until_it_is_rebuilt(old):
    text = "ﬁne 3.11 a_b www.x.org 😂"
    for tokens in ("ﬁne 3 11 a b www x org", "fine 3.11 a_b 😂"):
        old.add([text], ids=["new"])
        assert old.tokenize(text) == old.sql("SELECT tokenize(?)", [text])[0][0] == tokens.split()
        assert old.check().ok
        assert Store.create(f"{len(tokens)}.duckdb").merge(old).added == 4
        old.rebuild()
