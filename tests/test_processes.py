"""Locks, kills and full disks, between real processes."""

import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
from support import COMMAND, During, cli, contents, run, zipf_corpus

from embedstore import Store


def start(*arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def test_adds_at_once_all_land_even_on_a_new_store():
    for name in "abc":
        Path(f"{name}.txt").write_text(f"{name} word\n" * 50)
    processes = [start("add", "s.duckdb", f"{name}.txt") for name in "abc"]
    assert [process.communicate() and process.returncode for process in processes] == [0, 0, 0]
    assert dict(Store("s.duckdb").sql("SELECT word, count FROM unigrams")) == {
        "a": 50,
        "b": 50,
        "c": 50,
        "word": 150,
    }


def test_threads_add_query_and_compact_together(topics):
    def work(number):
        store = Store(topics.path) if number % 2 else topics
        store.add([f"thread{number} moon"])
        if number % 4 == 0:
            store.compact()
        return store.neighbors("moon", 1)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))
    assert topics.status().documents == 412
    assert topics.check().ok


def test_others_query_and_add_while_a_refresh_computes(topics):
    def meanwhile():
        assert "similarity" in run("neighbors", topics.path, "moon", "--wait", 0).stdout
        run("add", topics.path, "-", "--wait", 0, input="late " * 9 + "moon")

    topics.add(["early moon"])
    Store(topics.path, progress=During("Solving", meanwhile)).refresh()
    state = topics.status()
    assert (state.documents, state.sets[0].stale, state.sets[0].documents_changed) == (402, True, 1)


def test_an_older_refresh_never_overwrites_a_newer(topics):
    newer = During(
        "Solving", lambda: run("add", topics.path, "-", "--refresh", input="late moon " * 9)
    )
    topics.add(["early moon"])
    assert Store(topics.path, progress=newer).refresh().outcome == "superseded"
    assert "late" in topics


def test_an_idle_store_holds_no_lock_and_sees_new_vectors(topics):
    before = topics.vectors()
    run("refresh", topics.path, "--dim", 5, "--wait", 0)
    assert (before.dim, len(topics["moon"])) == (16, 5)


def test_a_command_says_that_it_waits_and_then_lands(topics):
    Path("a.txt").write_text("patient")
    with duckdb.connect(topics.path, read_only=True):
        assert "locked" in run("add", topics.path, "a.txt", "--wait", 0.2, code=1).stderr
        process = start("add", topics.path, "a.txt")
        assert "Waiting" in process.stderr.readline()
    process.communicate()
    assert (process.returncode, topics.status().documents) == (0, 401)


def test_compact_loses_no_write_that_comes_meanwhile(topics):
    Path("a.txt").write_text("meanwhile")
    started = []

    def meanwhile():
        started.append(start("add", topics.path, "a.txt"))
        assert "Waiting" in started[0].stderr.readline()

    Store(topics.path, progress=During("Copying", meanwhile)).compact()
    started[0].communicate()
    assert topics.sql("SELECT word, count FROM unigrams WHERE word = 'meanwhile'") == [
        ("meanwhile", 1)
    ]


def test_a_snapshot_is_replaced_under_a_connected_reader(topics):
    topics.snapshot("copy.duckdb")
    with duckdb.connect("copy.duckdb", read_only=True) as dashboard:
        topics.add(["more"])
        run("snapshot", topics.path, "copy.duckdb")
        assert dashboard.execute("SELECT count(*) FROM documents").fetchone() == (400,)
    assert contents(Store("copy.duckdb")) == contents(topics)


def test_ctrl_c_is_clean(topics):
    process = subprocess.Popen(
        [*COMMAND, "add", topics.path, "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write("more than a pipe holds\n" * 100_000)
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1]
    assert (process.returncode, "Interrupted" in errors, "Traceback" in errors) == (
        130,
        True,
        False,
    )
    assert topics.status().documents == 400


def test_a_full_disk_changes_nothing_and_a_retry_succeeds(topics):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    Path("big.txt").write_text("\n".join(zipf_corpus(500, 200, 2000)))
    before = contents(topics)
    assert "too large" in run("add", topics.path, "big.txt", code=1, preexec_fn=small_disk).stderr
    assert contents(topics) == before
    cli("add", topics.path, "big.txt")
    assert topics.check().ok


def test_a_query_imports_neither_numba_nor_scikit_learn(topics):
    script = (
        "import sys; from embedstore import Store; s = Store('topics.duckdb');"
        "s.neighbors('Moon'); s.embed(['moon']);"
        "assert not {'numba', 'sklearn'} & set(sys.modules);"
        "s.search('moon'); assert 'sklearn' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
