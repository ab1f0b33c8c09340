from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from support import TOPICS, cli, run, small_disk

from embedstore import Store
from embedstore.errors import UsageError
from embedstore.export import export, synonym_candidates


def from_gensim(path, **options):
    gensim = pytest.importorskip("gensim")
    keyed = gensim.models.KeyedVectors.load_word2vec_format(path, **options)
    return keyed.index_to_key, keyed.vectors


READERS = {
    "v.txt": from_gensim,
    "v.bin": lambda path: from_gensim(path, binary=True),
    "v.glove": lambda path: from_gensim(path, no_header=True),
    "v.parquet": lambda path: (
        pd.read_parquet(path)["word"],
        np.stack(pd.read_parquet(path)["vector"]),
    ),
    "v.npz": lambda path: (np.load(path)["words"], np.load(path)["vectors"]),
    "v.npy": lambda path: (Path("v.words.txt").read_text().splitlines(), np.load(path)),
}


@pytest.fixture
def odd():
    store = Store.create("odd.duckdb", items=True)
    store.add([["a b", "c,d", 'é"f', "=>x"], ["a b", "c,d", "g"], ["g", 'é"f']] * 10)
    store.refresh(dim=3)
    return store


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("name", READERS)
def test_consumers_read_back_exactly(odd, name):
    export(odd, name, spaces="_")
    words, matrix = READERS[name](name)
    assert list(words) == [word.replace(" ", "_") for word in odd.vectors().words]
    np.testing.assert_array_equal(matrix, odd.vectors().matrix)


def test_a_word_that_does_not_fit_is_refused_and_the_old_file_stays(odd):
    Path("v.bin").write_text("old")
    assert "'a b'" in cli("export", odd.path, "v.bin", code=2).stderr
    assert Path("v.bin").read_text() == "old"
    with pytest.raises(UsageError, match="itself"):
        export(odd, odd.path, "glove")


@pytest.mark.parametrize("option", [{"schema": "s"}, {"k": 10}, {"min_count": 2}, {"limt": 5}])
def test_an_option_of_another_format_is_refused(odd, option):
    with pytest.raises(UsageError, match=r"no effect on parquet|no option limt"):
        export(odd, "v.parquet", **option)
    assert not Path("v.parquet").exists()


def test_spaces_at_the_ends_of_a_word_are_replaced_too():
    store = Store.create("s.duckdb", items=True)
    store.add([[" ", " a", "a"], ["a ", "a", "a \t b"], [" ", "a ", "a \t b", " a"]] * 10)
    store.refresh(dim=3)
    export(store, "v.txt", spaces="_")
    spelled = {" ": "_", " a": "_a", "a": "a", "a ": "a_", "a \t b": "a_b"}
    words, matrix = from_gensim("v.txt")
    assert words == [spelled[word] for word in store.vectors().words] and len(words) == 5
    np.testing.assert_array_equal(matrix, store.vectors().matrix)


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("glove", {"spaces": ""}, "' ' would be empty"),
        ("projector", {}, "cannot carry the word ' '"),
    ],
)
def test_a_word_is_never_written_blank(format, options, message):
    store = Store.create("s.duckdb", items=True)
    store.add([[" ", "a", "b"], ["a", "c"], [" ", "c"]] * 10)
    store.refresh(dim=2)
    with pytest.raises(UsageError, match=message):
        export(store, "out", format, **options)


@pytest.mark.parametrize(
    ("name", "room"), [*((name, 1000) for name in [*READERS, "v.duckdb"]), ("v.duckdb", 100_000)]
)
def test_a_full_disk_is_blamed_on_the_export(topics, name, room):
    errors = run("export", topics.path, name, code=1, preexec_fn=small_disk(room)).stderr
    assert errors.startswith(f"Error: Cannot write {name}") and topics.path.name not in errors
    assert not list(Path().glob("*v.*"))


def test_projector(odd):
    export(odd, "board", "projector")
    assert tuple(Path("board/metadata.tsv").read_text().splitlines()) == odd.vectors().words
    np.testing.assert_array_equal(np.loadtxt("board/vectors.tsv", np.float32), odd.vectors().matrix)


def test_tables_in_a_users_database(topics):
    with duckdb.connect("words.duckdb") as connection:
        connection.execute("CREATE TABLE mine AS SELECT 1")
    for k in (5, 2):
        cli("export", topics.path, "words.duckdb", "--schema", 'my "schema"', "-k", k)
    cli("export", topics.path, "new.duckdb")
    for path, schema, k in (
        ("words.duckdb", '"my ""schema"""', 2),
        ("new.duckdb", "embedstore", 10),
    ):
        with duckdb.connect(path) as connection:
            rows = connection.execute(
                f"SELECT neighbor FROM {schema}.neighbors WHERE word = 'moon' ORDER BY rank"
            ).fetchall()
            [(vector,)] = connection.execute(
                f"SELECT vector FROM {schema}.vectors WHERE word = 'moon'"
            ).fetchall()
        assert rows == [(word,) for word, _ in topics.neighbors("moon", k)]
        np.testing.assert_array_equal(vector, topics["moon"])


def test_synonym_candidates_are_mutual_and_can_be_rejected(topics):
    pairs = [(row.word, row.synonym) for row in synonym_candidates(topics.vectors(), 3)]
    for a, b in pairs:
        assert a in dict(topics.neighbors(b, 3)) and b in dict(topics.neighbors(a, 3))
    reject = [f"{pairs[0][1]}, {pairs[0][0]}", *TOPICS["food"]]
    left = synonym_candidates(topics.vectors(), 3, reject=reject)
    expected = [(a, b) for a, b in pairs[1:] if a not in TOPICS["food"]]
    assert [(row.word, row.synonym) for row in left] == expected != []


def test_synonyms_escape_what_solr_would_parse(odd):
    Path("review.csv").write_text('word,synonym,accept\n"c,d",\'=>x,y\n')
    export(odd, "odd.txt", "synonyms", reviewed="review.csv")
    assert Path("odd.txt").read_text() == "c\\,d, \\=>x\n"


def test_an_export_spares_users_tables_and_refuses_mixed_signals(topics):
    with duckdb.connect("words.duckdb") as connection:
        connection.execute("CREATE TABLE neighbors AS SELECT 'next door'")
    assert (
        "of your own"
        in cli("export", topics.path, "words.duckdb", "--schema", "main", code=2).stderr
    )
    assert (
        "--format synonyms" in cli("export", topics.path, "s.txt", "--min-count", 9, code=2).stderr
    )
    assert (
        "not compressed" in cli("export", topics.path, "v.gz", "--format", "glove", code=2).stderr
    )
