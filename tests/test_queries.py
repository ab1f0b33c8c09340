import csv
import io
import pickle
from pathlib import Path

import duckdb
import numpy as np
import pytest
from support import TOPICS, cli, cli_json, topic_corpus

from embedstore import Store
from embedstore.cli.commands import app
from embedstore.errors import UnknownWordError


def same(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-4)


@pytest.mark.parametrize("name", ["default", "raw-pmi"])
def test_sql_python_and_the_cli_agree(topics, name):
    topics.refresh(vectors="raw-pmi", method="pmi", dim=12)
    chosen = f"vectors := '{name}'"
    ours = topics.neighbors("Moon", 4, vectors=name)
    same(ours, topics.sql(f"FROM neighbors('Moon', k := 4, {chosen})"))
    same(
        ours,
        [
            tuple(row.values())
            for row in cli_json("neighbors", topics.path, "Moon", "-k", 4, "--vectors", name)
        ],
    )
    same(
        topics.analogy("moon", "star", "soup", vectors=name),
        topics.sql(f"FROM analogy('moon', 'star', 'soup', {chosen})"),
    )
    [(cosine, nothing)] = topics.sql(
        f"SELECT similarity('moon', 'soup', {chosen}), embed('zz', {chosen})"
    )
    assert (cosine, nothing) == (
        pytest.approx(topics.similarity("moon", "soup", vectors=name), abs=1e-5),
        None,
    )
    for weighting in ("frequency", "mean"):
        [(vector,)] = topics.sql(
            f"SELECT embed('The moon, the zz soup', {chosen}, weighting := '{weighting}')"
        )
        np.testing.assert_allclose(
            vector, topics.embed(["The moon, the zz soup"], weighting, vectors=name)[0], atol=1e-5
        )


@pytest.mark.parametrize(
    "column",
    [
        "word",
        "vector",
        "similarity",
        "k",
        "a",
        "text",
        "name",
        "vectors",
        "count",
        "token",
        "asked",
    ],
)
def test_macros_work_per_row_whatever_the_column_is_called(topics, column):
    rows = f"(VALUES ('moon'), ('soup')) t({column})"
    for call, expected in (
        (f"neighbors({column}, k := 1)", topics.neighbors),
        (f"analogy('tax', 'cash', {column}, k := 1)", lambda w: topics.analogy("tax", "cash", w)),
    ):
        found = topics.sql(f"SELECT t.{column}, n.word FROM {rows}, {call} n ORDER BY 1")
        assert found == [(word, expected(word)[0][0]) for word in ("moon", "soup")]
    found = topics.sql(
        f"SELECT similarity('star', {column}), embed({column})[1] FROM {rows} ORDER BY {column}"
    )
    np.testing.assert_allclose(
        found, [(topics.similarity("star", w), topics[w][0]) for w in ("moon", "soup")], atol=1e-5
    )


@pytest.mark.parametrize(
    "query",
    [
        "FROM neighbors('zz')",
        "FROM analogy('moon', 'zz', 'star')",
        "SELECT similarity('moon', 'zz')",
        "FROM (VALUES ('moon'), ('zz')) t(w), neighbors(w)",
    ],
)
def test_unknown_words_raise_in_stock_sql(topics, query):
    Store.create("empty.duckdb")
    for path in (topics.path, "empty.duckdb"):
        with duckdb.connect(path) as connection, pytest.raises(duckdb.Error, match="Unknown word"):
            connection.execute(query).fetchall()


def test_arithmetic_equals_gensims(topics):
    pytest.importorskip("gensim")
    topics.refresh(method="pmi")
    ours = topics.vectors()
    theirs = ours.to_gensim()
    same(
        ours.most_similar(["moon", "soup"], ["tax"]), theirs.most_similar(["moon", "soup"], ["tax"])
    )
    same(
        ours.analogy("tax", "moon", "soup", rule="mul"),
        theirs.most_similar_cosmul(["moon", "soup"], ["tax"]),
    )
    same(ours.neighbors(ours["moon"] * 3), theirs.similar_by_vector(theirs["moon"]))
    for word, ranking in zip(TOPICS["food"], ours.neighbors_many(TOPICS["food"]), strict=True):
        same(ranking, theirs.most_similar(word))
    assert (
        ours.odd_one_out(["moon", "star", "soup"])
        == theirs.doesnt_match(["moon", "star", "soup"])
        == "soup"
    )
    assert ours.rank("moon", "soup") == theirs.rank("moon", "soup")
    assert ours.text_similarity("moon star", "soup tax", "mean") == pytest.approx(
        theirs.n_similarity(["moon", "star"], ["soup", "tax"]), abs=1e-5
    )
    assert (
        len(ours.neighbors("moon", 1000))
        == len(ours.neighbors_many(["moon"], 1000)[0])
        == len(ours) - 1
    )
    same(pickle.loads(pickle.dumps(ours)).neighbors("Moon"), ours.neighbors("moon"))
    with pytest.raises(ValueError, match="read-only"):
        ours.matrix[0] = 0


def test_answers_can_be_restricted(topics):
    topics.sql(
        "CREATE TABLE stock AS FROM (VALUES ('soup'), ('star'), ('moon')) t(item)", write=True
    )
    in_stock = "word IN (SELECT item FROM stock)"
    assert [word for word, _ in topics.neighbors("moon", where=in_stock)] == ["star", "soup"]
    same(
        topics.neighbors_many(["moon"], among=["Star", "soup", "zz"])[0],
        topics.neighbors("moon", where=in_stock),
    )
    assert {word for word, _ in topics.neighbors("moon", where="count > 500")} == {
        "the",
        "of",
        "and",
    }
    assert topics.neighbors("moon", among=[]) == topics.neighbors_many(["moon"], among=[])[0] == []


def test_an_unknown_word_says_why():
    store = Store.create("s.duckdb", stopwords="english")
    store.add([*(each["text"] for each in topic_corpus(40)), "seldom moon"])
    store.refresh(dim=4)
    store.add(["quasar moon"] * 5)
    reasons = {
        "planit": 'Did you mean "planet"',
        "The": "stop word",
        "seldom": "minimum count",
        "quasar": "after the last refresh",
    }
    for word, reason in reasons.items():
        with pytest.raises(UnknownWordError, match=reason):
            store[word]
        assert reason in cli("neighbors", "s.duckdb", word, code=1).stderr
    assert "No word" in cli("embed", "s.duckdb", "zz yy", code=1).stderr


@pytest.mark.parametrize("kept", [False, True])
def test_search_is_filtered_and_never_stale(topics, kept):
    topics.refresh(documents=kept)
    assert {hit.metadata["topic"] for hit in topics.search("comet orbit")} == {"space"}
    assert [hit.id for hit in topics.search("comet", 1, where="year = 1901")] == ["d4"]
    topics.add(["filler " * 50 + "Bread, loan!"], ids=["d0"])
    [hit] = topics.search("bread loan", 1)
    assert (hit.id, round(hit.similarity, 4)) == ("d0", 1) and hit.snippet.endswith("Bread, loan!")
    topics.remove(["d0"])
    assert "d0" not in [hit.id for hit in topics.search("bread loan", 1000)]
    if kept:
        query = "SELECT count(*), min(array_cosine_similarity(vector, embed(text))) "
        query += "FROM document_vectors JOIN documents USING (id)"
        assert topics.sql(query) == [(399, pytest.approx(1, abs=1e-5))]


def test_output_stays_text(topics):
    nasty = "=cmd() \x1b[2J\x9b [bold]moon[/bold]"
    topics.add([nasty], ids=["\x1b]0;x"])
    query = [
        "sql",
        topics.path,
        "SELECT text, -1 AS n FROM documents WHERE text LIKE ?",
        "-p",
        "=%",
    ]
    for shown in (cli(*query).stdout, cli("search", topics.path, "cmd", "-k", 1).stdout):
        assert "[bold]moon[/bold]" in shown and not set(shown) & set("\x1b\x9b")
    assert cli_json(*query) == [{"text": nasty, "n": -1}]
    assert list(csv.reader(io.StringIO(cli(*query, "--csv").stdout)))[1] == ["'" + nasty, "-1"]
    assert (
        "The store cuts"
        in cli("neighbors", topics.path, "x'); DROP TABLE vectors; --", code=1).stderr
    )


def test_the_other_query_commands(topics):
    Path("words.txt").write_text("moon\nsoup\n")
    assert [
        row["query"] for row in cli_json("neighbors", topics.path, "--each", "words.txt", "-k", 1)
    ] == ["moon", "soup"]
    assert cli_json("neighbors", topics.path, "star", "--among", "words.txt")[0]["word"] == "moon"
    assert cli_json("odd-one-out", topics.path, "moon", "star", "soup") == [{"word": "soup"}]
    assert cli_json("rank", topics.path, "moon", "soup")[0]["rank"] > 9
    assert (
        cli_json("similarity", topics.path, "moon star", "comet", "--texts")[0]["similarity"] > 0.6
    )
    vector = cli_json("embed", topics.path, "moon")[0]["vector"]
    assert cli_json("neighbors", topics.path, f"--vector={vector}")[0]["word"] == "moon"
    assert cli_json("sql", topics.path, "SELECT $n::INT + 1 AS n", "-p", "n=2") == [{"n": 3}]
    assert cli_json("status", topics.path)[0]["documents"] == 400
    cli("refresh", topics.path, "--dim", 0, code=2)


def test_every_command_has_an_example():
    for command in app.registered_commands:
        name = command.name or command.callback.__name__
        assert f"embedstore {name} " in cli(name, "--help").stdout.partition("Example:")[2]
