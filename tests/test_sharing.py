"""One store shared by threads, processes, accounts and the user's own connections."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import duckdb
import psutil
import pytest
from support import COMMAND, contents, texts
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.sharing import mixed_calls, writers_beside_readers
from embedstore import Store
from embedstore.errors import LockedError, QueryError, UnknownWordError
from embedstore.numeric.resources import Resources
from embedstore.storage.locks import is_conflict


def can_write(path):
    script = f"import duckdb; duckdb.connect({str(path)!r})"
    return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_threads_share_a_store(topics):
    assert mixed_calls(topics, "bank", 400) == []


def test_writers_get_in_between_overlapping_readers(topics):
    assert len(writers_beside_readers(topics.path, read_seconds=1.5, rounds=2)) == 8
    assert topics.sql("SELECT count(*) FROM visits") == [(8,)]


def test_a_waiting_writer_goes_before_later_readers_but_not_before_nested_ones(topics):
    seen = []
    writer = threading.Thread(target=topics.remove, args=[["d0"]])
    reader = threading.Thread(target=lambda: seen.append(topics.status().documents))
    with topics.database.read():
        writer.start()
        while not list(Path().glob(".*.queue/*")):
            time.sleep(0.01)
        reader.start()
        assert topics.status().documents == 400
        time.sleep(0.2)
    writer.join()
    reader.join()
    assert seen == [399]
    assert not list(Path().glob(".*.queue"))


def test_a_killed_writers_ticket_is_passed_over(topics):
    with topics.database.read():
        writer = subprocess.Popen([*COMMAND, "remove", topics.path, "d0"])
        while not list(Path().glob(".*.queue/*")):
            time.sleep(0.01)
        writer.kill()
        writer.wait()
    assert topics.status().documents == 400
    assert not list(Path().glob(".*.queue"))


def test_reading_beside_the_users_own_connection(topics):
    with duckdb.connect(topics.path, read_only=True, config={"threads": 1}) as own:
        assert Store(topics.path, wait=0, threads=2).status().documents == 400
        with pytest.raises(QueryError, match="--allow-files"):
            topics.sql("FROM glob('*')")
        assert own.execute("SELECT current_setting('threads')").fetchall() == [(1,)]
        with pytest.raises(LockedError, match="this same program"):
            Store(topics.path, wait=0.1).add(["more"])
        Store.create("other.duckdb").add_sql("SELECT text FROM documents", topics.path)
        assert not can_write(topics.path)  # the user's lock still holds
    assert can_write(topics.path)


def test_a_replaced_snapshot_is_seen_while_the_old_one_is_being_read(topics):
    topics.snapshot("copy.duckdb")
    served = Store("copy.duckdb")
    with served.database.read():
        topics.refresh(dim=5)
        topics.snapshot("copy.duckdb")
        assert served.vectors().dim == 5
    assert served.vectors().dim == 5


@pytest.mark.parametrize("client", ["ours", "stock"])
def test_edits_to_the_table_of_vectors_are_seen(topics, client):
    assert topics.search("moon")
    if client == "ours":
        topics.sql("DELETE FROM vectors WHERE word = 'moon'", write=True)
    else:
        with duckdb.connect(topics.path) as connection:
            connection.execute("DELETE FROM vectors WHERE word = 'moon'")
    with pytest.raises(UnknownWordError):
        topics["moon"]
    topics.refresh()
    assert "moon" in topics


@pytest.mark.parametrize("name", ["what?.duckdb", "why?/s.duckdb", "memory.duckdb", "it's #1%"])
def test_any_path_can_hold_a_store(name):
    Path(name).parent.mkdir(exist_ok=True)
    store = Store(name, missing_ok=True)
    store.add(["a b"])
    store.add(["c d"])
    store.compact()
    store.snapshot(f"{name}.copy")
    assert texts(Store(f"{name}.copy")) == ["a b", "c d"]
    assert not list(Path().rglob("*.wal*"))


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid(), reason="needs root")
def test_a_second_account_can_write_a_store_that_it_may_write():
    script = (
        "import os, sys; from embedstore import Store; Store.create(sys.argv[1] + '2').remove([]);"
        "os.setgroups([]); os.setgid(65534); os.setuid(65534); Store(sys.argv[1]).remove([])"
    )
    with tempfile.TemporaryDirectory() as folder:
        store = Store.create(Path(folder) / "s.duckdb")
        Path(folder).chmod(0o777)
        store.path.chmod(0o666)
        before = store.sql("SELECT stamp FROM _store.info")
        subprocess.run([sys.executable, "-c", script, store.path], check=True)
        assert store.sql("SELECT stamp FROM _store.info") != before


def test_erasure_finds_what_killed_processes_left(topics):
    script = (
        "import os; from embedstore import Store; from embedstore.maintain import snapshot;"
        "snapshot.publish = lambda *_: os.kill(os.getpid(), 9);"
        "Store('topics.duckdb').snapshot('far/copy.duckdb')"
    )
    Path("far").mkdir()
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    Path("topics.duckdb.tmp").mkdir()
    Path("topics.duckdb.tmp/duckdb_temp_1_0_storage_DEFAULT-0.tmp").write_text("spilled text")
    assert list(Path("far").rglob("*.duckdb"))
    topics.compact()
    assert not [*Path().rglob(".*.work-*"), *Path().rglob("duckdb_temp*")]


def test_files_are_replaced_where_an_open_one_cannot_be(topics, monkeypatch):
    def as_on_windows(source, target):
        if str(target) in [file.path for file in psutil.Process().open_files()]:
            raise PermissionError("Der Prozess kann nicht auf die Datei zugreifen")
        return os.rename(source, target)  # noqa: PTH104

    monkeypatch.setattr(Path, "replace", as_on_windows)
    topics.snapshot("copy.duckdb")
    topics.remove(["d0"])
    topics.compact()
    topics.snapshot("copy.duckdb")
    assert contents(Store("copy.duckdb")) == contents(topics)
    message = 'Cannot open file "s": Der Prozess kann nicht...\n\nFile is already open in \nx.exe'
    assert is_conflict(duckdb.IOException(message))


def test_overlapping_calls_give_blas_its_threads_back():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = ExitStack(), ExitStack()
        first.enter_context(Resources.of(threads=2).blas(1))
        second.enter_context(Resources.of(threads=2).blas(1))
        first.close()
        assert threads() == {1}
        second.close()
        assert threads() == {2}


def test_the_library_leaves_the_allocators_settings_alone(monkeypatch):
    class Spy:
        def __getattr__(self, name):
            return lambda *arguments: called.append(name)

    called = []
    monkeypatch.setattr(ctypes, "CDLL", lambda name: Spy())
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", ""))
    Resources(threads=1, memory=1).give_back()
    assert called == ["malloc_trim"]


def test_default_limits_are_those_of_the_container_or_job():
    """DuckDB reads a batch job's limits as it does a container's, and a test can set those."""
    script = "from embedstore.numeric.resources import *; print(*vars(Resources.of()).values())"
    job = {**os.environ, "SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_NODE": "4000"}
    threads, memory = map(
        int, subprocess.check_output([sys.executable, "-c", script], env=job).split()
    )
    assert (threads, memory) == (1, pytest.approx(0.6 * 4e9, rel=0.1))


def test_words_are_read_while_another_thread_imports_pandas(monkeypatch):
    import pandas as pd

    from embedstore.ingest.readers.python import read_python
    from embedstore.settings import AddOptions
    from embedstore.text.values import as_text

    monkeypatch.setitem(sys.modules, "pandas", type(sys)("pandas"))
    assert [as_text(each) for each in ("moon", 7, pd.NA, pd.NaT)] == ["moon", "7", "", ""]
    assert list(read_python(["moon"], AddOptions(), None, None))
