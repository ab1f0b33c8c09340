"""Kill every writing command while it writes, and check that each change is whole or absent.

python -m benchmarks.kills --kills 200

A commit lasts milliseconds, so a clock cannot hit it. Linux is asked instead to stop the command
at each change in its folder. The files then show how far it has come, whatever the machine's load.
"""

import argparse
import fcntl
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from contextlib import ExitStack, chdir, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from embedstore import Store
from embedstore.cli.commands import app
from embedstore.export import export


@dataclass(frozen=True)
class Command:
    line: str
    target: str = "s.duckdb"
    """The file that it changes."""


COMMANDS = {
    "add": Command("add s.duckdb ../more.txt"),
    "create": Command("add new.duckdb ../more.txt", "new.duckdb"),
    "replace": Command("add s.duckdb ../edits.csv --id id"),
    "remove": Command("remove s.duckdb --where n<30"),
    # A second --full would turn the vectors toward the first's, and so round them differently.
    "refresh": Command("refresh s.duckdb --reset-axes"),
    "rebuild": Command("rebuild s.duckdb --window 3"),
    "compact": Command("compact s.duckdb"),
    "merge": Command("merge s.duckdb ../other.duckdb"),
    "snapshot": Command("snapshot s.duckdb snapshot.duckdb", "snapshot.duckdb"),
    "export": Command("export s.duckdb vectors.bin", "vectors.bin"),
}

AIMS = (
    *("log appears", "log grows", "log finished"),  # the commit
    *("file written", "log goes"),  # the checkpoint
    *("copy written", "copy finished", "renamed"),  # a file that is built aside
)
_LAST_OF = {"log finished": "log grows", "copy finished": "copy written"}
"""The aims that are the last of a series of changes."""

_TABLES = ("(SELECT text, metadata FROM documents)", "unigrams", "skipgrams", "vectors")
_ATTEMPTS = 20
"""A run may write less often than the last one did, and so end before the write aimed at."""


@dataclass(frozen=True)
class Disk:
    """What can be seen from outside of a target and the files that serve it."""

    inode: int | None
    checksum: int | None
    log_size: int | None
    copies: dict[Path, int]
    """The checksums of the files in the hidden work folder."""


@dataclass(frozen=True)
class Rehearsal:
    """What a command does if it is left alone."""

    changes: list[str]
    before: dict
    after: dict


def kill_while_writing(folder, kills, seed, commands=tuple(COMMANDS)):
    """Take each aim of each command in turn, and count the kills by (command, aim, outcome)."""
    rng, outcomes = random.Random(seed), Counter()
    _prepare(folder, rng)
    rehearsals = {name: _rehearse(folder, name) for name in commands}
    turns = [
        (name, aim)
        for name in commands
        for aim in AIMS
        if _LAST_OF.get(aim, aim) in rehearsals[name].changes
    ]
    for number in range(kills):
        name, aim = turns[number % len(turns)]
        work, outcome = _kill(folder, name, aim, rehearsals[name], rng)
        _retry(work, name, rehearsals[name])
        outcomes[name, aim, outcome] += 1
    return outcomes


def _rehearse(folder, name):
    work = _fresh_copy(folder)
    before = _state(work)
    changes = _run(work, COMMANDS[name])
    assert changes, f"{name} was not seen to write"
    return Rehearsal(changes, before, _state(work))


def _kill(folder, name, aim, rehearsal, rng):
    """Kill one live process. Return its folder, and whether its change is absent or complete."""
    command, change, changes = COMMANDS[name], _LAST_OF.get(aim, aim), rehearsal.changes
    for _ in range(_ATTEMPTS):
        work = _fresh_copy(folder)
        inode = _look(work / command.target).inode
        last = max(changes.count(change), 1)
        occurrence = last if aim in _LAST_OF else rng.randint(1, last)
        changes = _run(work, command, kill_at=(change, occurrence))
        if changes is None:
            break
    else:
        raise AssertionError(f"{name} never came to: {aim}")
    state = _state(work)
    assert state in (rehearsal.before, rehearsal.after), f"{name} was half applied at: {aim}"
    assert _is_sound(work, command), f"{name} left wrong counts at: {aim}"
    if rehearsal.before == rehearsal.after:  # compact changes the file, and nothing that it holds
        complete = _look(work / command.target).inode != inode
    else:
        complete = state == rehearsal.after
    return work, "complete" if complete else "absent"


def _retry(work, name, rehearsal):
    with chdir(work):
        result = CliRunner().invoke(app, COMMANDS[name].line.split(), catch_exceptions=False)
    assert result.exit_code == 0, f"{name} failed on retry: {result.output}"
    assert _state(work) == rehearsal.after, f"{name} gave another result on retry"
    assert _is_sound(work, COMMANDS[name]), f"{name} left wrong counts on retry"


def _run(work, command, kill_at=None):
    """Return the changes seen, or None if the command was killed at (change, occurrence)."""
    # The shell stops itself, so that nothing is written before the folder is watched.
    held = ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh"]
    arguments = [*held, sys.executable, "-m", "embedstore", *command.line.split()]
    arguments += ["--threads", "1"]  # another thread would write on until the signal reached it
    changes, disk = [], _look(work / command.target)
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(arguments, cwd=work, stdout=output, stderr=output)
        with closing(_stops(process, work)) as stops:
            for _ in stops:
                earlier, disk = disk, _look(work / command.target)
                if change := _name_change(earlier, disk):
                    changes.append(change)
                    if (change, changes.count(change)) == kill_at:
                        break
        if kill_at and process.returncode == -signal.SIGKILL:
            return None
        output.seek(0)
        assert process.returncode == 0, f"{command.line} failed: {output.read()}"
    return changes


def _stops(process, work):
    """Yield whenever the process stands still after a change. Closing this kills it there."""
    watched = set()
    with ExitStack() as watches:
        try:
            while _wait_for_stop(process):
                yield
                for folder in {work, *work.glob(".*.work-*/**/")} - watched:
                    watches.callback(os.close, _stop_on_change(folder, process))
                    watched.add(folder)
                process.send_signal(signal.SIGCONT)
        finally:
            process.kill()
            process.wait()


def _wait_for_stop(process):
    """False if the process has ended instead. Its exit status is left for `Popen` to collect."""
    if process.returncode is not None:
        return False
    event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return event.si_code == os.CLD_STOPPED


def _stop_on_change(folder, process):
    """Have the kernel send SIGSTOP at each change, until the returned descriptor is closed."""
    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, process.pid)
    fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGSTOP)
    events = fcntl.DN_CREATE | fcntl.DN_MODIFY | fcntl.DN_DELETE | fcntl.DN_MULTISHOT
    fcntl.fcntl(descriptor, fcntl.F_NOTIFY, events)
    return descriptor


def _look(target):
    inode = checksum = log_size = None
    with suppress(FileNotFoundError):
        inode, checksum = target.stat().st_ino, zlib.crc32(target.read_bytes())
    with suppress(FileNotFoundError):
        log_size = Path(f"{target}.wal").stat().st_size
    copies = {
        path: zlib.crc32(path.read_bytes())
        for path in target.parent.glob(f".{target.name}.work-*/**/*")
        if path.is_file() and path.stat().st_size
    }
    return Disk(inode, checksum, log_size, copies)


def _name_change(earlier, now):
    """None for a change to some other file, such as a lock."""
    if now.inode != earlier.inode:
        return "renamed"
    if now.log_size != earlier.log_size:
        if now.log_size is None:
            return "log goes"
        return "log appears" if earlier.log_size is None else "log grows"
    if now.checksum != earlier.checksum:
        return "file written"
    if now.copies and now.copies != earlier.copies:
        return "copy written"
    return None


def _prepare(folder, rng):
    def texts(number):
        return [
            " ".join(f"w{int(rng.paretovariate(0.3)) % 500}" for _ in range(60))
            for _ in range(number)
        ]

    base = folder / "base"
    base.mkdir()
    store = Store.create(base / "s.duckdb")
    store.add(texts(100), ids=range(100), metadata=[{"n": n} for n in range(100)])
    store.refresh(dim=8)
    # Older files for snapshot and export to replace, which a kill must not damage.
    store.snapshot(base / "snapshot.duckdb")
    export(store, base / "vectors.bin")
    store.refresh(dim=16)
    store.add(texts(20))
    Store.create(folder / "other.duckdb").add(texts(50))
    (folder / "more.txt").write_text("\n".join(texts(100)))
    (folder / "edits.csv").write_text(
        "id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts(50)))
    )


def _fresh_copy(folder):
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    return shutil.copytree(folder / "base", work)


def _state(work):
    """What a user would find in each file."""
    state = {path.name: path.read_bytes() for path in work.glob("*.bin")}
    query = " UNION ALL ".join(f"SELECT count(*), sum(hash(t)) FROM {table} t" for table in _TABLES)
    for path in work.glob("*.duckdb"):
        state[path.name] = list(Store(path).sql(query))
    return state


def _is_sound(work, command):
    target = work / command.target
    if target.suffix != ".duckdb" or not target.exists():
        target = work / "s.duckdb"
    return Store(target).check().ok


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = kill_while_writing(Path(scratch), arguments.kills, arguments.seed)

    print(f"{'command':10}{'killed at':15}{'absent':>7}{'complete':>10}")
    totals = Counter()
    for name, aim in dict.fromkeys((name, aim) for name, aim, _ in outcomes):
        absent, complete = outcomes[name, aim, "absent"], outcomes[name, aim, "complete"]
        totals.update(absent=absent, complete=complete)
        print(f"{name:10}{aim:15}{absent:7}{complete:10}")
    print(f"{'all':25}{totals['absent']:7}{totals['complete']:10}")
    for outcome in ("absent", "complete"):
        assert totals[outcome] >= arguments.kills // 4, f"Too few kills left the change {outcome}."


if __name__ == "__main__":
    main()
