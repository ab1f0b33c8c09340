"""Results that are tables, and the rest of the even surface."""

import pickle
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from support import cli, cli_json

import embedstore
from embedstore.storage import scratch

RESULTS = {
    "sql": (lambda s: s.sql("SELECT word, count(*) FROM unigrams GROUP BY 1"), "word count_star()"),
    "neighbors": (lambda s: s.neighbors("moon"), "word similarity"),
    "many": (lambda s: s.neighbors_many(["moon", "tax"]), "query word similarity"),
    "search": (lambda s: s.search("moon"), "id similarity snippet source metadata score marks"),
    "compare": (
        lambda s: embedstore.compare(s, "moon", "tax"),
        "kind context weight_a weight_b ratio",
    ),
    "senses": (
        lambda s: embedstore.senses(s, "bank"),
        "share words passages vector occurrences neighbors shares centre",
    ),
    "word drift": (
        lambda s: embedstore.word_drift(s, "bank", "topic"),
        "label records documents tokens count movement neighbors vector compared_with chance_low "
        "chance_high p_value per_million per_million_low per_million_high contexts passages",
    ),
    "drift": (
        lambda s: embedstore.drift(s, "year // 50", shuffles=5),
        "word count movement chance_low chance_high changed passages",
    ),
    "scores": (
        lambda s: embedstore.evaluate(s, classify=["topic"]),
        "vectors test section measure value covered total",
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_becomes_a_data_frame(topics, name):
    ask, columns = RESULTS[name]
    result = ask(topics)
    table = result.table()
    assert isinstance(table, list) and len(table) > 1
    assert result.to_arrow().column_names == result.to_polars().columns == columns.split()
    frame = result.to_pandas()
    assert list(frame.columns) == list(pd.DataFrame(table).columns) == columns.split()
    assert list(frame.iloc[:, 0]) == [getattr(row, table.columns[0]) for row in table]
    assert result._repr_html_().count("<tr>") == min(len(table), 50) + 1
    assert list(table[:0].to_pandas().columns) == columns.split()


def test_rows_are_tuples_with_names(topics):
    rows = topics.sql("SELECT '<b>' AS word, 2 AS count, 3 AS count")
    assert rows == [("<b>", 2, 3)] == pickle.loads(pickle.dumps(rows))
    assert (rows[0].word, rows[0].count, repr(rows)) == ("<b>", 2, "[('<b>', 2, 3)]")
    assert pl.DataFrame(rows).to_dicts() == [{"word": "<b>", "count": 2, "count_2": 3}]
    assert "&lt;b&gt;" in rows._repr_html_()
    assert pl.DataFrame(topics.neighbors("moon", 3)).shape == (3, 2)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[1, 2]::FLOAT[2]", [1.0, 2.0]),
        (f"{2**64 - 1}::UBIGINT", 2**64 - 1),
        (f"{2**100}::HUGEINT", str(2**100)),
        (f"['{'0' * 32}'::UUID]", ["00000000-0000-0000-0000-000000000000"]),
        ("MAP {DATE '2020-01-02': 1}", '{"2020-01-02": 1}'),
        ("(1, 'a')", '[1, "a"]'),
    ],
)
def test_awkward_sql_types_reach_a_data_frame(topics, value, expected):
    rows = topics.sql(f"SELECT unnest([{value}, NULL]) AS value")
    assert rows.to_polars()["value"].to_list() == [expected, None]
    assert len(rows.to_pandas()) == rows._repr_html_().count("<td>") == 2


def test_a_view_shows_each_set_and_how_stale_it_is(topics):
    topics.add(["moon star"])
    topics.refresh(vectors="small", dim=4, method="pmi")
    query = "SELECT name, method, words, dim, stale, documents_changed, tokens_changed"
    assert topics.sql(f"{query} FROM vector_sets") == [
        ("default", "soft-pmi", 44, 16, True, 1, 2),
        ("small", "pmi", 44, 4, False, 0, 0),
    ]


def test_looking_a_word_up_runs_no_query(topics, monkeypatch):
    vectors = topics.vectors()
    monkeypatch.setattr(scratch, "_shared_database", None)
    assert ("Moon" in vectors, "Ｍöön" in vectors, "quasar" in vectors) == (True, False, False)


def test_a_condition_on_words_says_what_it_filters(topics):
    failed = cli("neighbors", topics.path, "moon", "--where", "year > 1950", code=1)
    assert "filters words" in failed.stderr and "year is a key" in failed.stderr


def test_help_groups_the_commands():
    shown = cli("--help").stdout
    assert shown.index("Ask the vectors:") < shown.index("  neighbors ") < shown.index("Look into")


def test_commands_that_change_something_print_json(topics):
    assert cli_json("init", "new.duckdb", "--window", 3)[0]["left"] == 3
    assert cli_json("rebuild", "new.duckdb", "--keep-case")[0]["keep_case"] is True
    assert cli_json("snapshot", topics.path, "copy.duckdb") == [{"path": "copy.duckdb"}]
    assert Path(cli_json("plot", topics.path, "spectrum", "-o", "a.png")[0]["path"]).exists()
    assert cli_json("drop", topics.path, "default") == [{"vectors": "default"}]
