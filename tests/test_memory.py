"""Work that cannot fit the memory limit is refused, and work that spills gives the same result."""

import random
import re
import sys
from collections import Counter
from itertools import pairwise
from math import log
from pathlib import Path

import pytest
from support import assert_counts, call, zipf_corpus

import embedstore
from embedstore import Store
from embedstore.analysis.classification import classify
from embedstore.errors import EmbedstoreError
from embedstore.ingest import staging
from embedstore.ingest.readers import groups
from embedstore.numeric.resources import PROGRAM_BYTES, Resources
from embedstore.storage import postings

TASKS = {
    "Loading the vectors": lambda store: store.vectors(),
    "This search": lambda store: store.search("moon"),
    "This list": lambda store: store.neighbors_many(["moon"] * 100, 40),
    "Classifying 400 documents": lambda store: classify(store, "topic"),
    "Ranking all words": lambda store: embedstore.drift(store, by="topic", shuffles=5).words,
    "Slicing the documents": lambda store: embedstore.word_drift(store, "bank", by="topic"),
    "Finding all synonyms": lambda store: embedstore.synonyms(store),
}


def with_room(store, size):
    """The same store, with so many bytes left for arrays."""
    store = Store(store.path)
    store.database.resources = Resources(2, PROGRAM_BYTES + Resources(2, 0).for_database + size)
    return store


@pytest.mark.parametrize("name", TASKS)
def test_a_refusal_names_a_limit_that_is_enough(topics, name):
    room = {"Loading the vectors": 100, "Ranking all words": 200_000}.get(name, 45_000)
    with pytest.raises(EmbedstoreError, match=f"{name} needs .* Raise --memory-limit") as caught:
        TASKS[name](with_room(topics, room))
    gigabytes = float(re.search(r"about (\S+) GB", str(caught.value))[1])
    topics.database.resources = Resources(2, int(gigabytes * 1e9))
    assert len(TASKS[name](topics)) == len(TASKS[name](Store(topics.path)))


def test_groups_are_gathered_a_share_at_a_time(monkeypatch):
    rng = random.Random(0)
    events = [(rng.randrange(50), f"p{rng.randrange(30)}", time) for time in range(600)]
    baskets = {}
    for invoice, item, _ in events:
        baskets.setdefault(invoice, []).append(item)
    rng.shuffle(events)
    for name, some in (("a.csv", events[:250]), ("b.csv", events[250:])):
        Path(name).write_text(
            "\n".join(["invoice,item,time", *(f"{a},{b},{c}" for a, b, c in some)])
        )
    monkeypatch.setattr(groups, "_BYTES_PER_EVENT", 2 * 10**6)
    monkeypatch.setattr(groups, "_EVENTS_AT_ONCE", 200)
    monkeypatch.setattr(groups, "_MEMORY_SHARE", 0)
    store = with_room(Store.create("s.duckdb", items=True, window=5), 10**8)
    store.add_files(["a.csv", "b.csv"], text="item", group="invoice", order="time")
    assert_counts(store, list(baskets.values()))
    assert not list(Path().glob(".*work*"))


@pytest.mark.parametrize("stopwords", [[], ["w0"]])
def test_phrases_are_summed_over_parts(monkeypatch, stopwords):
    documents = zipf_corpus(60, 50, 40)
    store = Store.create("s.duckdb", stopwords=stopwords)
    store.add(documents)
    words = Counter(" ".join(documents).split())
    pairs = Counter(pair for text in documents for pair in pairwise(text.split()))
    expected = {
        f"{a} {b}": log(words[a] * words[b] / 3000**2) / log(n / 3000) - 1
        for (a, b), n in pairs.items()
        if n >= 4 and a != b and not {a, b} & set(stopwords)
    }
    monkeypatch.setattr("embedstore.analysis.phrases.tokens_at_once", lambda resources: 400)
    found = embedstore.phrases(store, min_count=4, threshold=-1)
    assert len(expected) > 50
    assert {each.phrase: each.npmi for each in found} == pytest.approx(expected)


def test_staged_keys_do_not_keep_the_text_in_memory():
    Path("a.jsonl").write_text('{"id": "a", "text": "one two", "year": 2000}\n')
    given, prepare = [], staging.prepared
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(staging, "prepared", lambda *each: given.append(each[0]) or prepare(*each))
        Store.create("s.duckdb").add_files(["a.jsonl"], id="id")

    def addresses(table):
        chunks = (chunk for column in table.columns for chunk in column.chunks)
        return {each.address for chunk in chunks for each in chunk.buffers() if each and each.size}

    assert not addresses(given[0]) & addresses(prepare(given[0])[1].table)


def test_a_removal_too_scattered_to_delete_rewrites_the_postings(monkeypatch):
    monkeypatch.setattr(postings, "_RUN_ROWS", 100)
    monkeypatch.setattr(postings, "_BYTES_PER_BLOCK", 10**12)
    store = Store.create("s.duckdb")
    store.add([f"common own{n} other{n % 7}" for n in range(60)], ids=map(str, range(60)))
    store.add(["common late"], ids=["late"])
    store.remove(["3", "10", "late"])
    assert store.check().ok
    assert {hit.id for hit in store.search("other3")} == {str(n) for n in range(17, 60, 7)}


def test_what_is_too_long_is_refused_before_it_is_counted(monkeypatch):
    store = with_room(Store.create("s.duckdb"), 100_000)
    with pytest.raises(EmbedstoreError, match=r"row 2: this document needs .* split it"):
        store.add(["short", "word " * 3000])
    with pytest.raises(EmbedstoreError, match="Saving such long documents needs"):
        store.add([f"{n} " + "word " * 100 for n in range(200)])
    monkeypatch.setattr(groups, "_BYTES_PER_EVENT", 10**8)
    Path("a.csv").write_text("user,item\na,x\na,y\na,z\nb,x\n")
    with pytest.raises(EmbedstoreError, match=r"A group of 3 events needs about 1\.6 GB"):
        store.add_files(["a.csv"], text="item", group="user")
    assert store.status().documents == 0


def test_long_documents_are_saved_and_copied_beyond_the_databases_share():
    text = "x" * 200 + " "
    with Path("a.txt").open("w") as file:
        file.writelines(f"{n} {text * 700}\n" for n in range(2000))
    for command in ("add s.duckdb a.txt", "compact s.duckdb"):
        call(sys.executable, "-m", "embedstore", *command.split(), "--memory-limit", "1.4GB")
    assert Store("s.duckdb").sql("SELECT sum(length(text)) // 2000 FROM documents")[0][0] > 140_000
