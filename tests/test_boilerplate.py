"""Repeated lines, and words that few documents have."""

import duckdb
import pytest
from support import assert_counts, cli, cli_json

from embedstore import NoVectorsError, Store, UnknownWordError, UsageError, boilerplate

FOOTER = "Sent from 'my' phone (v2) https://example.org"


def test_accepted_lines_and_patterns_leave_the_counts_exactly():
    bodies = [f"note w{number} from me" for number in range(6)]
    store = Store.create("s.duckdb")
    store.add(
        [f"{body}\r\n  {FOOTER}\r\nPage {at}\n---" for at, body in enumerate(bodies)], range(6)
    )
    store.add(["Thanks"] * 9)
    assert cli_json("boilerplate", store.path) == [{"line": FOOTER, "documents": 6, "count": 6}]
    cli("boilerplate", store.path, "--accept-all", "--pattern", r"^Page \d+$")
    store.add([f"{FOOTER}\nlater Page 3", FOOTER])
    store.remove([0])
    kept = [*bodies[1:], *["thanks"] * 9, "later page 3", ""]
    assert_counts(store, [text.split() for text in kept])
    assert boilerplate(store) == [] and store.check().ok
    with duckdb.connect(store.path, read_only=True) as connection:
        found = connection.execute("SELECT tokenize(text) FROM documents").fetchall()
    assert sorted(" ".join(tokens) for (tokens,) in found) == sorted(kept)
    cli("boilerplate", store.path, "--clear")
    assert store.sql("SELECT count FROM unigrams WHERE word = 'phone'") == [(7,)]


@pytest.mark.parametrize("pattern", ["(", "", "x*"])
def test_a_broken_or_boundless_pattern_is_refused(topics, pattern):
    with pytest.raises(UsageError, match="pattern"):
        topics.rebuild(boilerplate_patterns=pattern)


def test_min_documents_keeps_out_the_words_of_few(topics):
    topics.add(["quasar moon " * 9, "pulsar moon " * 4, "pulsar star " * 4])
    topics.refresh()
    assert "quasar" in topics
    topics.refresh(min_documents=2)
    assert "pulsar" in topics
    with pytest.raises(UnknownWordError, match="fewer than 2 documents"):
        topics["quasar"]
    with pytest.raises(NoVectorsError, match="--min-documents"):
        topics.refresh(min_documents=1000)
    assert "pulsar" in topics
