"""Adds and refreshes on real Dask clusters on the loopback address."""

import json
import os
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client
from support import COMMAND, assert_counts, contents, texts, wait_until, zipf_corpus

import embedstore
from benchmarks.cluster import local_cluster
from embedstore import Store
from embedstore.cluster import Cluster
from embedstore.errors import EmbedstoreError, InputError, StoreError
from embedstore.ingest.remote import counting

SMALL_PIECES = """
from embedstore.ingest.remote import counting, reading
reading.PIECE_BYTES = counting._ROWS_PER_RANGE = 5000
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("cluster")) as address:
        yield address


@contextmanager
def dask_process(*arguments, package=None):
    """A scheduler or worker. `package` is the source of the embedstore that it finds first."""
    environment = dict(os.environ)
    if package is not None:
        Path("other/embedstore").mkdir(parents=True)
        Path("other/embedstore/__init__.py").touch()
        Path("other/embedstore/cluster.py").write_text(package)
        environment["PYTHONPATH"] = str(Path("other").resolve())
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *arguments, *local]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def scheduler(package=None):
    file = Path("scheduler.json")
    with dask_process("scheduler", "--port", "0", "--scheduler-file", file, package=package) as it:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], it


def write_folder(documents, files=8):
    Path("in").mkdir(exist_ok=True)
    for file in range(files):
        rows = [json.dumps({"id": name, "text": text}) for name, text in documents.items()]
        Path(f"in/{file}.jsonl").write_text("\n".join(rows[file::files]))


def test_many_pieces_equal_a_local_add_even_if_workers_die(monkeypatch):
    documents = dict(enumerate(zipf_corpus(120, 100, 300)))
    local, remote = Store.create("local.duckdb"), Store.create("remote.duckdb")
    submit, tasks, last = Cluster.submit, [], {}
    monkeypatch.setattr(counting, "_HELD_PARTS", 5)
    with (
        local_cluster(Path.cwd(), workers=3) as address,
        Client(address, set_as_default=False) as watcher,
    ):
        watcher.run(exec, SMALL_PIECES, {})
        processes = watcher.run(os.getpid)

        def killing(cluster, function, *arguments):
            """One dies with an open file, and one with counts that are partly written."""
            tasks.append(name := function.__name__)
            if (name, tasks.count(name)) in (("_read_piece", 4), ("_combined", 4)):
                held = last["_read_piece" if name == "_read_piece" else "_count"]
                psutil.Process(processes.pop(cluster.client.who_has([held])[held.key][0])).kill()
            last[name] = submit(cluster, function, *arguments)
            return last[name]

        monkeypatch.setattr(Cluster, "submit", killing)
        for _ in range(2):
            write_folder(documents)
            report = remote.add_files("in", id="id", sync=True, scheduler=address)
            assert report == local.add_files("in", id="id", sync=True)
            assert_counts(remote, [text.split() for text in documents.values()])
            documents = {**dict(list(documents.items())[:100]), 3: "an edit", 200: "a new one"}
    assert len(processes) == 1
    assert remote.sql("FROM documents ORDER BY id") == local.sql("FROM documents ORDER BY id")


def test_workers_project_the_same_vectors(address):
    store = Store.create("s.duckdb")
    store.add(zipf_corpus(200, 100, 600))
    store.refresh(dim=16, basis_words=100)
    store.refresh(vectors="remote", dim=16, basis_words=100, scheduler=address)
    assert store.vectors("remote").words == store.vectors().words and len(store.vectors()) > 300
    np.testing.assert_array_equal(store.vectors("remote").matrix, store.vectors().matrix)


def test_links_and_the_report_are_as_in_a_local_add(address):
    Path("blob1").write_text("A title\nn,text\n1,one\n2,two\n")
    Path("blob2").write_text("n,text\n3,three\n")
    for link, target in (("a.csv", "blob1"), ("b.csv", "blob2"), ("again.txt", "blob1")):
        Path(link).symlink_to(target)
    local, remote = Store.create("local.duckdb"), Store.create("remote.duckdb")
    names = ["a.csv", "b.csv", "again.txt"]
    assert remote.add_files(names, scheduler=address) == local.add_files(names)
    assert texts(remote) == ["one", "three", "two"]
    assert contents(remote) == contents(local)
    ids = "SELECT id, source FROM documents ORDER BY id"
    assert remote.sql(ids) == local.sql(ids)


def test_a_broken_file_is_named_as_given(address):
    Path("a.csv").write_text("n,text\n1,one\n")
    Path("b.csv").write_text("n,text\n2,two\n3,one,more\n")
    with pytest.raises(InputError, match=r"^b\.csv, line 3"):
        Store.create("s.duckdb").add_files(["a.csv", "b.csv"], scheduler=address)


def test_large_tasks_neither_warn_nor_touch_the_filters(address, monkeypatch):
    submit, seen = Client.submit, []

    def watched(*arguments, **options):
        seen.append(warnings.filters)
        return submit(*arguments, **options)

    monkeypatch.setattr(Client, "submit", watched)
    store = Store.create("s.duckdb")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Sending large graph")
        store.add(["lighthouse " * 1_200_000], scheduler=address)
        assert seen and all(filters is warnings.filters for filters in seen)
    assert store.sql("SELECT word, count FROM unigrams") == [("lighthouse", 1_200_000)]


@pytest.mark.parametrize(
    ("package", "problem"),
    [
        ("import not_installed", "cannot import embedstore"),
        ("", "has an older embedstore"),
        ("__version__ = '99'", "has embedstore 99"),
    ],
)
def test_an_unfit_worker_is_named_and_left_running(address, package, problem):
    with Client(address, set_as_default=False) as client:
        fit = client.nthreads().keys()
        with dask_process("worker", address, "--no-nanny", "--nthreads", "1", package=package):
            client.wait_for_workers(3, timeout=90)
            [worker] = client.nthreads().keys() - fit
            with pytest.raises(EmbedstoreError) as caught:
                Store.create("s.duckdb").add(["a b"], scheduler=address)
            assert f"worker at {worker} {problem}" in str(caught.value)
            assert f"Install embedstore {embedstore.__version__}" in str(caught.value)
            assert client.submit(abs, -1, workers=[worker], pure=False).result(timeout=30) == 1
        wait_until(lambda: client.nthreads().keys() == fit)


def test_an_unfit_scheduler_is_named():
    with (
        scheduler("import not_installed") as (address, _),
        pytest.raises(EmbedstoreError, match=f"scheduler at {address} cannot import"),
    ):
        Store.create("s.duckdb").add(["a b"], scheduler=address)


def test_a_scheduler_that_dies_during_the_reading_is_blamed():
    store = Store.create("s.duckdb")
    with scheduler() as (address, process):

        def documents():
            yield "a b"
            process.kill()
            process.wait()

        with pytest.raises(EmbedstoreError, match="Dask cluster failed") as caught:
            store.add(documents(), scheduler=address)
    assert not isinstance(caught.value, StoreError)
    assert texts(store) == []


def test_a_scheduler_that_dies_during_the_counting_is_blamed():
    store = Store.create("s.duckdb")
    Path("a.txt").write_text("lighthouse keeper " * 2_000_000)
    with (
        scheduler() as (address, process),
        dask_process("worker", address, "--no-nanny", "--nthreads", "1") as worker,
        Client(address, set_as_default=False) as watcher,
    ):
        command = [*COMMAND, "add", "s.duckdb", "a.txt", "--scheduler", address]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as adding:
            wait_until(lambda: any(watcher.processing().values()))
            psutil.Process(worker.pid).suspend()  # so that the work cannot finish first
            watcher.close()
            process.kill()
            _, errors = adding.communicate(timeout=90)
    assert adding.returncode == 1
    assert "Dask cluster failed" in errors
    assert "Traceback" not in errors, errors
    assert texts(store) == []
