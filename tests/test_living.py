"""Edits and removals are exact."""

from pathlib import Path

import duckdb
import pytest
from support import During, assert_counts, cli, contents, texts, topic_corpus

from embedstore import Store
from embedstore.errors import InputError, NoVectorsError, QueryError, StoreError
from embedstore.numeric.resources import PROGRAM_BYTES, Resources


def test_a_word_gathers_its_count_across_batches_and_leaves_when_removed(topics):
    for number in range(5):
        topics.refresh()
        assert "quasar" not in topics
        topics.add(["quasar star galaxy"], ids=[number])
    topics.refresh()
    assert "quasar" in topics
    assert [(c.word, c.change) for c in topics.changes() if c.change != "moved"] == [
        ("quasar", "new")
    ]
    topics.remove(range(5))
    assert not topics.sql("FROM unigrams WHERE word = 'quasar'")
    assert topics.status().sets[0].documents_changed == 5
    topics.refresh()
    assert "quasar" not in topics
    assert "Lost words: quasar" in cli("status", topics.path, "--changes").stdout


def test_remove_by_typed_metadata(topics):
    assert topics.remove(where="year < 1910", dry_run=True).removed == 40
    assert topics.remove(where="year < 1910 AND topic = 'food'").removed == 10
    assert topics.status().documents == 390
    with pytest.raises(QueryError, match=r"yaer[\s\S]*topic, year"):
        topics.remove(where="yaer < 1910")
    with pytest.raises(QueryError):
        topics.remove(where="false); DELETE FROM _store.pairs; SELECT (1")
    assert topics.check().ok


def test_new_metadata_alone_leaves_the_vectors_fresh(topics):
    report = topics.add([{**topic_corpus()[0], "year": 2000}], id="id")
    assert (report.replaced, topics.status().sets[0].stale) == (1, False)
    assert topics.sql("SELECT metadata->>'year' FROM documents WHERE id = 'd0'") == [("2000",)]


def test_a_growing_file_adds_only_its_new_lines_and_sync_removes():
    store, path = Store.create("s.duckdb"), Path("log.txt")
    path.write_text("one a\nsame\nsame\n")
    assert store.add_files(path).added == 3
    path.write_text("same\nsame\nsame\ntwo b\n")
    report = store.add_files(path)
    assert (report.added, report.unchanged) == (2, 2)
    assert store.add_files(path, sync=True).removed == 1
    assert texts(store) == ["same", "same", "same", "two b"]


def test_a_folder_is_synced_by_path():
    store = Store.create("s.duckdb")
    Path("mail").mkdir()
    for name in "abc":
        Path("mail", name).write_text(f"from {name}")
    store.add_files("mail")
    Path("mail/a").write_text("edited")
    Path("mail/b").unlink()
    report = store.add_files("mail", sync=True)
    assert (report.replaced, report.removed, report.unchanged) == (1, 1, 1)
    assert dict(store.sql("SELECT id, text FROM documents")) == {
        "mail/a": "edited",
        "mail/c": "from c",
    }


def test_pieces_of_a_record_are_replaced_and_removed_together():
    store = Store.create("s.duckdb")
    store.add(["a b\n\nc d\n\ne f", "x"], ids=["r", "s"], split="paragraph")
    store.add(["a b\n\nz"], ids=["r"], split="paragraph")
    assert texts(store) == ["a b", "x", "z"]
    store.remove(["r"])
    assert_counts(store, [["x"]])


def test_nothing_is_counted_twice_by_accident():
    store = Store.create("s.duckdb")
    lines = [each["text"] + "\n" for each in topic_corpus(12)]
    Path("may.txt").write_text("".join(lines[:8]))
    Path("june.txt").write_text("".join(lines[2:]))
    store.add_files("may.txt")
    with pytest.raises(InputError, match="--split"):
        store.add_files("may.txt", split="paragraph")
    with pytest.raises(InputError, match=r"--id.*--duplicates"):
        store.add_files("june.txt")
    report = store.add_files("june.txt", duplicates="skip")
    assert (report.added, report.skipped, store.status().documents) == (4, 6, 12)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("UPDATE _store.pairs SET weight = weight + 60 WHERE rowid = 3", "Pair"),
        ("UPDATE _store.recent_words SET count = 1 WHERE word = 'moon'", "moon"),
        ("UPDATE _store.recent_documents SET text = 'x' WHERE id = 'd7'", "d7"),
        ("DELETE FROM _store.recent_documents WHERE id = 'd7'", "Word"),
    ],
)
def test_check_names_damage_and_rebuild_mends_it(topics, damage, named):
    with duckdb.connect(topics.path) as connection:
        connection.execute(damage)
    assert named in cli("check", topics.path, code=1).stdout
    cli("rebuild", topics.path)
    cli("check", topics.path)


def test_rebuild_with_new_settings(topics):
    topics.rebuild(window=2, weighting="flat", stopwords=["the"])
    tokens = [[w for w in each["text"].split() if w != "the"] for each in topic_corpus()]
    assert_counts(topics, tokens, left=2, right=2, weighting="flat")
    assert topics.status().sets[0].stale


def test_compact_erases_and_keeps_users_tables(topics):
    topics.sql(
        "CREATE TABLE mine AS SELECT 42 AS answer; CREATE VIEW seen AS FROM mine", write=True
    )
    topics.add(
        ["zqxsecretxqz planet moon " * 10], ids=["secret"], metadata=[{"who": "zqxpersonxqz"}]
    )
    topics.refresh(documents=True)
    topics.refresh(vectors="other", dim=4)
    topics.remove(["secret"])
    assert b"zqxsecretxqz" in topics.path.read_bytes()
    topics.path.chmod(0o600)
    topics.compact()
    assert b"zqx" not in topics.path.read_bytes()
    for schema, table in topics.sql("SELECT schema_name, table_name FROM duckdb_tables()"):
        assert "zqx" not in str(topics.sql(f"FROM {schema}.{table}")), table
    assert topics.sql("FROM seen") == [(42,)]
    assert topics.path.stat().st_mode & 0o777 == 0o600
    assert topics.refresh().outcome == "full"
    assert topics.neighbors("planet", 1)[0][1] > 0.8


def test_merge_equals_one_store():
    documents = topic_corpus(30)
    Path("north").mkdir()
    Path("north/lines.txt").write_text("a line\nanother\n")
    north, south, whole = map(Store.create, ("north/n.duckdb", "s.duckdb", "whole.duckdb"))
    for store, batch in (
        (north, documents[:20]),
        (south, [{**documents[0], "text": "new"}, *documents[15:]]),
    ):
        store.add(batch, id="id")
        whole.add(batch, id="id")
    for store in (north, whole):
        store.add_files("north/lines.txt")
    report = cli("merge", "all.duckdb", north.path, south.path)
    assert "1 replaced, 5 unchanged" in report.stdout and "'d0'" in report.stderr
    merged = Store("all.duckdb")
    assert contents(merged) == contents(whole)
    assert merged.add_files("north/lines.txt").added == merged.merge([south]).added == 0
    with pytest.raises(StoreError, match=r"left is 5 .* and 2"):
        merged.merge([Store.create("narrow.duckdb", window=2)])


def test_an_empty_store_cannot_refresh_and_a_failed_refresh_keeps_the_add():
    with pytest.raises(NoVectorsError, match="empty"):
        Store.create("s.duckdb").refresh()
    Path("a.txt").write_text("too little")
    assert "are added" in cli("add", "s.duckdb", "a.txt", "--refresh", code=1).stderr
    assert texts(Store("s.duckdb")) == ["too little"]
    assert not list(Path().glob(".*.work-*"))


def test_merge_keeps_one_stores_file_from_overwriting_anothers():
    Path("docs").mkdir()
    for name in ("north", "south"):
        Path("docs/1.txt").write_text(f"from the {name}")
        Path("docs/2.txt").write_text("alike")
        Store.create(f"{name}.duckdb").add_files("docs")
    for target, others in (("all", ["north", "south"]), ("north", ["south"])):
        with pytest.raises(InputError, match=r": 1, such as docs/1\.txt.*--replace"):
            Store(f"{target}.duckdb", missing_ok=True).merge([f"{each}.duckdb" for each in others])
    cli("merge", "last.duckdb", "north.duckdb", "south.duckdb", "--replace")
    assert texts(Store("last.duckdb")) == ["alike", "from the south"]
    Path("south").mkdir()
    Path("south.duckdb").rename("south/s.duckdb")
    cli("merge", "north.duckdb", "south/s.duckdb")
    assert texts(Store("north.duckdb")) == ["alike", "alike", "from the north", "from the south"]


def test_what_is_erased_or_dropped_during_a_refresh_stays_so(topics):
    def erase():
        topics.remove(["secret"])
        topics.compact()

    topics.add(["zqxsecret planet moon " * 10], ids=["secret"])
    Store(topics.path, progress=During("Solving", erase)).refresh(documents=True)
    assert "zqxsecret" not in topics and "planet" in topics
    assert b"zqx" not in topics.path.read_bytes()
    dropping = During("Solving", lambda: topics.drop_vectors("default"))
    assert Store(topics.path, progress=dropping).refresh().outcome == "superseded"
    assert topics.status().sets == ()


def test_an_erased_words_row_leaves_the_saved_basis(topics):
    def rows():
        return topics.sql("SELECT word, basis, usage FROM _store.axis_words ORDER BY position")

    topics.add(["zqxsecret planet moon " * 10], ids=["secret"])
    topics.refresh()
    before = rows()
    topics.remove(["secret"])
    topics.compact()
    assert rows() == [row for row in before if row[0] != "zqxsecret"] != before


def test_changes_not_yet_folded_do_not_count_against_the_memory_limit(topics):
    for _ in range(12):
        topics.add([each["text"] for each in topic_corpus()])
    [(rows,)] = topics.sql("SELECT count(*) FROM _store.recent_pairs")
    topics.database.resources = Resources(2, PROGRAM_BYTES + 30 * rows)  # a pair takes 38 bytes
    assert topics.refresh().words == 44
