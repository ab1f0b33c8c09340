"""An install that its user cannot write, and the cache of compiled kernels."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from support import TOPICS, topic_corpus

ROOT = Path(__file__).parent.parent
NOBODY = 65534
IS_ROOT = sys.platform != "win32" and os.geteuid() == 0
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="relies on POSIX permissions")

PROGRAM = """
from embedstore.numeric.kernels import kernel

@kernel
def double(number):
    return 2 * number

{before}
assert double(21) == 42
print("loaded" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def scratch():
    """Unlike pytest's own folders, this one is open to other accounts."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        Path(name, "tmp").mkdir(mode=0o755)
        Path(name, "program.py").write_text(PROGRAM.format(before=""))
        yield Path(name)


def start(scratch, before="", **variables):
    """Run a kernel in an account without a home, and say where it came from."""
    if before:
        (scratch / "program.py").write_text(PROGRAM.format(before=before))
    environment = {"PYTHONPATH": ROOT, "HOME": os.devnull, "TMPDIR": scratch / "tmp", **variables}
    command = [sys.executable, scratch / "program.py"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, umask=0o022)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def test_without_a_writable_install_or_home(scratch):
    (scratch / "__pycache__").touch()  # not even root can make a folder of it
    assert [start(scratch), start(scratch)] == ["compiled", "compiled"]
    chosen = {"NUMBA_CACHE_DIR": scratch / "tmp"}
    assert [start(scratch, **chosen), start(scratch, **chosen)] == ["compiled", "loaded"]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbc", lambda data: b""),
        ("*.nbi", lambda data: data[:-40]),
    ],
    ids=["empty index", "empty code", "cut index"],
)
def test_a_damaged_cache_is_replaced(scratch, pattern, damage):
    start(scratch)
    [file] = scratch.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [start(scratch), start(scratch)] == ["compiled", "loaded"]


def test_a_cache_that_cannot_be_saved(scratch):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert start(scratch, full) == "compiled"
    assert not list(scratch.rglob("*.nbc"))


@pytest.mark.skipif(not IS_ROOT, reason="only root can run as another account")
def test_roots_install_serves_an_account_without_a_home(scratch):
    package = scratch / "embedstore"
    shutil.copytree(ROOT / "embedstore", package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "sql", package / "sql")
    work = scratch / "tmp"
    os.chown(work, NOBODY, NOBODY)
    (work / "a.txt").write_text("\n".join(each["text"] for each in topic_corpus()))
    paths = os.pathsep.join([str(scratch), sysconfig.get_path("purelib")])

    def as_nobody(*command):
        environment = {"PYTHONPATH": paths, "HOME": "/nonexistent", "TMPDIR": work}
        account = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        return subprocess.run(
            command, env=environment, cwd=work, capture_output=True, text=True, **account
        )

    def is_usable(python):
        try:
            return as_nobody(python, "-c", "import numba").returncode == 0
        except OSError:
            return False

    system_python = f"/usr/bin/python3.{sys.version_info.minor}"
    python = next(filter(is_usable, [sys.executable, system_python]), None)
    if python is None:
        pytest.skip("no other account can run this environment")
    for arguments in ("add s.duckdb a.txt", "refresh s.duckdb", "neighbors s.duckdb planet --csv"):
        result = as_nobody(python, "-m", "embedstore", *arguments.split())
        assert result.returncode == 0, result.stderr
    assert result.stdout.split()[1].split(",")[0] in TOPICS["space"]
