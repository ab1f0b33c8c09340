"""Many threads on one `Store`, and writers beside readers that are never both idle.

python -m benchmarks.sharing
"""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from embedstore import Store
from embedstore.analysis.contexts import passages
from embedstore.analysis.senses import senses

_READER = """
import sys, time
from embedstore import Store
store = Store(sys.argv[1])
print(flush=True)
while True:
    store.sql(f"SELECT sleep_ms({sys.argv[2]})")
"""
_WRITER = """
import json, sys, time
from embedstore import Store
store = Store(sys.argv[1])
print(flush=True)
sys.stdin.readline()
for _ in range(int(sys.argv[2])):
    asked, cpu = time.time(), time.process_time()
    with store.database.write() as connection:
        entered, cpu = time.time(), time.process_time() - cpu
        connection.execute("INSERT INTO visits VALUES (1)")
    print(json.dumps([asked, entered, time.time(), cpu]))
"""


def mixed_calls(store, word, calls):
    """Four threads start a call at the same instant, again and again. Returns their errors."""
    together, errors = threading.Barrier(4), []
    kinds = [
        lambda: passages(store, word),
        lambda: store.search(word),
        lambda: senses(store, word),
        lambda: store.neighbors(word, where="count > 5"),
        lambda: store.embed([word]),
        lambda: store.status(),
        lambda: store.add([word], ids=["again"], metadata=[{"at": time.time()}]),
    ]

    def work(seed):
        for call in random.Random(seed).choices(kinds, [20, 20, 10, 10, 5, 5, 1], k=calls // 4):
            together.wait()
            try:
                call()
            except Exception as error:
                errors.append(error)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    return errors


def writers_beside_readers(path, read_seconds, rounds):
    """Four writers and two readers. For each write: when it asked, got in and left, and its CPU."""

    def start(program, argument):
        command = [sys.executable, "-c", program, path, str(argument)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    Store(path).sql("CREATE OR REPLACE TABLE visits (n INTEGER)", write=True)
    writers, readers = [start(_WRITER, rounds) for _ in range(4)], []
    try:
        for _ in range(2):
            readers.append(start(_READER, int(read_seconds * 1000)))
            time.sleep(read_seconds / 2)
        for writer in writers:
            writer.stdin.write(b"\n")
            writer.stdin.flush()
            time.sleep(read_seconds / 8)
        lines = [line for writer in writers for line in writer.communicate()[0].splitlines()]
        assert all(reader.poll() is None for reader in readers), "A reader was kept out."
        return [json.loads(line) for line in lines]
    finally:
        for process in (*readers, *writers):
            process.kill()
            process.communicate()


def main(folder):
    rng = random.Random(0)
    store = Store.create(folder / "s.duckdb")
    store.add(" ".join(f"w{rng.randrange(50)}" for _ in range(30)) for _ in range(200))
    store.refresh(dim=16)
    writes = writers_beside_readers(store.path, read_seconds=3, rounds=10)
    waits = [entered - asked for asked, entered, _, _ in writes]
    overtaken = sum(a[0] < b[0] - 0.1 and a[1] > b[1] for a in writes for b in writes)
    print(
        f"{len(writes)} writes beside reads of 3 s: longest wait {max(waits):.2f} s, "
        f"{overtaken} out of turn, CPU {sum(write[3] for write in writes) / sum(waits):.1%}"
    )
    print("errors in 20,000 calls:", mixed_calls(store, "w1", 20_000))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
