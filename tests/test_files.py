"""The store's file: foreign files, versions, strangers, and other clients."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import cli

from embedstore import Store
from embedstore.errors import EmbedstoreError, QueryError


@pytest.mark.parametrize("kind", ["csv", "empty", "database", "newer"])
def test_other_files_are_refused_untouched(topics, kind):
    path = Path("other.csv" if kind == "csv" else "other.duckdb")
    if kind in ("csv", "empty"):
        path.write_text("a,b\n1,2\n" * (kind == "csv"))
    else:
        if kind == "newer":
            shutil.copy(topics.path, path)
        with duckdb.connect(path) as connection:
            connection.execute(
                "UPDATE _store.info SET format_version = 99"
                if kind == "newer"
                else "CREATE TABLE t AS SELECT 1"
            )
    before = path.read_bytes()
    Path("a.txt").write_text("text")
    for command in (
        ["add", path, "a.txt"],
        ["status", path],
        ["compact", path],
        ["init", path],
        ["snapshot", topics.path, path],
    ):
        assert str(path) in cli(*command, code=1).stderr
    assert path.read_bytes() == before


def test_a_query_or_a_failed_add_creates_nothing(tmp_path):
    Path("bad.jsonl").write_text('{"text": "fine"}\n{"text": ')
    cli("neighbors", "s.duckdb", "word", code=1)
    assert "line 2" in cli("add", "s.duckdb", "bad.jsonl", code=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.jsonl"]


def test_a_strangers_store_cannot_reach_other_files(topics):
    secret = Path("secret.txt").resolve()
    secret.write_text("hunter2")
    with duckdb.connect(topics.path) as connection:
        connection.execute(
            f"DROP TABLE vectors; CREATE VIEW vectors AS SELECT content AS word, "
            f"[1]::FLOAT[1] AS vector FROM read_text('{secret}')"
        )
    for use in (topics.vectors, lambda: topics.sql("FROM vectors"), topics.compact):
        with pytest.raises(EmbedstoreError) as caught:
            use()
        assert "hunter2" not in str(caught.value)


def test_sql_is_read_only_unless_asked(topics):
    for query, hint in (
        ("DELETE FROM vectors", "--write"),
        ("COPY unigrams TO 'out.csv'", "--allow-files"),
    ):
        with pytest.raises(QueryError, match=hint):
            topics.sql(query)
    topics.sql("COPY unigrams TO 'out.csv'", allow_files=True)
    assert "planet" in Path("out.csv").read_text()


CLIENT = """
import duckdb
connection = duckdb.connect("topics.duckdb", read_only=True)
assert duckdb.__version__.startswith("1.5")
for query in {queries}:
    print(connection.execute(query).fetchall())
try:
    connection.execute("FROM neighbors('nothing')").fetchall()
except duckdb.Error as error:
    print("Unknown word" in str(error))
"""


def test_an_old_stock_client_gives_the_same_answers(topics):
    queries = [
        "SELECT word FROM neighbors('Planet', k := 3)",
        "SELECT word FROM analogy('moon', 'star', 'bread', k := 2)",
        "SELECT round(similarity('moon', 'star')::DOUBLE, 3), tokenize('Don’t stop')",
        "SELECT round(embed('the moon')[1]::DOUBLE, 3), embed('nothing') IS NULL",
        "SELECT context, round(pmi, 6) FROM pmi WHERE word = 'moon' ORDER BY 1 LIMIT 2",
        "SELECT n.word FROM (VALUES ('moon')) t(word), neighbors(t.word, k := 1) n",
        "SELECT count(*), min(text) FROM documents",
        "SELECT id, round(score, 3) FROM search('moons cash \"the bank\"', k := 3)",
        "SELECT tokenize('ﬁne caf&eacute; &#65; 3.1 https://a.org')",
    ]
    topics.compact()
    subprocess.run(
        [
            sys.executable,
            "-m",
            "uv",
            "pip",
            "install",
            "-q",
            "--python",
            sys.executable,
            "--target",
            "old",
            "duckdb==1.5.*",
        ],
        check=True,
    )
    script = "import sys; sys.path.insert(0, 'old')" + CLIENT.format(queries=queries)
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.splitlines() == [
        *(str(list(topics.sql(query))) for query in queries),
        "True",
    ], result.stderr


def test_a_snapshot_replaces_only_an_earlier_snapshot(topics):
    topics.snapshot("backup.duckdb")
    assert "own right" in cli("snapshot", "backup.duckdb", topics.path, code=1).stderr
    Store("backup.duckdb").add(["now in use"])
    cli("snapshot", topics.path, "backup.duckdb", code=1)
