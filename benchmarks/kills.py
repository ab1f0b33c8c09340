"""Kill every writing command at random moments, and check that each change is whole or absent.

python -m benchmarks.kills --kills 200
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from embedstore import Store

COMMANDS = {
    "add": "add s.duckdb ../more.txt",
    "create": "add new.duckdb ../more.txt",
    "replace": "add s.duckdb ../edits.csv --id id",
    "remove": "remove s.duckdb --where n<300",
    "refresh": "refresh s.duckdb",
    "rebuild": "rebuild s.duckdb --window 3",
    "compact": "compact s.duckdb",
    "merge": "merge s.duckdb ../other.duckdb",
    "snapshot": "snapshot s.duckdb new.duckdb",
    "export": "export s.duckdb new.bin",
}
_FINGERPRINTS = ("(SELECT text, metadata FROM documents)", "unigrams", "skipgrams", "vectors")


def kill_at_random(folder, kills, seed, commands=tuple(COMMANDS)):
    """Count the outcomes by command. Only a kill that meets a live process counts."""
    rng, work, outcomes = random.Random(seed), folder / "work", Counter()
    _prepare(folder, rng)

    def reset():
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        shutil.copy(folder / "base.duckdb", work / "s.duckdb")

    def start(name):
        command = [sys.executable, "-m", "embedstore", *COMMANDS[name].split()]
        return subprocess.Popen(
            command, cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    reset()
    before, after, seconds = _state(work), {}, {}
    for name in commands:
        reset()
        process = start(name)
        clock = time.perf_counter()
        assert process.wait() == 0, name
        seconds[name], after[name] = time.perf_counter() - clock, _state(work)
    while (done := sum(outcomes.values())) < kills:
        name = commands[done % len(commands)]
        reset()
        process = start(name)
        time.sleep(seconds[name] * rng.random() ** 0.2)  # mostly late, when the writing happens
        process.kill()
        if process.wait() == 0:
            seconds[name] *= 0.95
            continue
        state = _state(work)
        assert state in (before, after[name]), f"{name} was half applied"
        assert Store(work / "s.duckdb").check().ok
        clock = time.perf_counter()
        assert start(name).wait() == 0, f"{name} failed on retry"
        if state == before:  # the machine's load may have changed
            seconds[name] = time.perf_counter() - clock
        assert _state(work) == after[name], f"{name} gave another result on retry"
        outcomes[name, "absent" if state == before else "complete"] += 1
    return outcomes


def _prepare(folder, rng):
    def texts(number):
        return [
            " ".join(f"w{int(rng.paretovariate(0.3)) % 3000}" for _ in range(200))
            for _ in range(number)
        ]

    store = Store.create(folder / "base.duckdb")
    store.add(texts(900), ids=range(900), metadata=[{"n": n} for n in range(900)])
    store.refresh(dim=32)
    store.add(texts(50))
    Store.create(folder / "other.duckdb").add(texts(400))
    (folder / "more.txt").write_text("\n".join(texts(1500)))
    (folder / "edits.csv").write_text(
        "id,text\n" + "".join(f"{n},{t}\n" for n, t in enumerate(texts(400)))
    )


def _state(folder):
    state = {path.name: path.stat().st_size for path in folder.glob("*.bin")}
    for path in folder.glob("*.duckdb"):
        query = " UNION ALL ".join(
            f"SELECT count(*), sum(hash(t)) FROM {table} t" for table in _FINGERPRINTS
        )
        state[path.name] = Store(path).sql(query)
    return state


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = kill_at_random(Path(scratch), arguments.kills, arguments.seed)
    for (command, outcome), number in sorted(found.items()):
        print(f"{command:10}{outcome:10}{number}")
