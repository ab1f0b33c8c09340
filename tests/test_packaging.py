"""The installed package runs the main job, away from the checkout and without extras."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import TOPICS, call, topic_corpus

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv", "-q"]


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed(tmp_path, way):
    source = tmp_path / "source"
    for folder in ("embedstore", "sql"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if way == "wheel":
        call(*UV, "build", "--wheel", "-o", "dist", source)
        [package] = Path("dist").glob("*.whl")
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
            call(*git, *step)
        package = f"git+{source.as_uri()}"
    call(*UV, "venv", "--python", sys.executable, "env")
    call(*UV, "pip", "install", "--python", "env", package)
    shutil.rmtree(source)
    assert list(Path("env").rglob("embedstore/web/static/app.js"))
    assert list(Path("env").rglob("embedstore/analysis/synonyms/networks.json"))
    Path("a.txt").write_text("\n".join(each["text"] for each in topic_corpus()))
    call("env/bin/embedstore", "add", "s.duckdb", "a.txt", "--refresh")
    assert (
        call("env/bin/embedstore", "neighbors", "s.duckdb", "planet", "--csv")
        .split()[1]
        .split(",")[0]
        in TOPICS["space"]
    )
    if way == "git":  # it has the same files, and would compile the search's kernels again
        return
    assert "moon" in call("env/bin/embedstore", "search", "s.duckdb", "moon")
    missing = subprocess.run(
        ["env/bin/embedstore", "explore", "s.duckdb"], capture_output=True, text=True
    )
    assert "pip install fastapi uvicorn" in missing.stderr
