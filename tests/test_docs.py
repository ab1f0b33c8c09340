"""The manual's examples run, and its references match the code."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import duckdb
import numpy as np
import pytest
from support import call, cli, topic_corpus

from docs.generate import FOLDER, PAGES
from embedstore import Store


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (FOLDER / page).read_text(), re.DOTALL)
    assert found
    return found


def shell(line):
    if line.startswith("embedstore "):
        return cli(*shlex.split(line)[1:]).stdout
    return subprocess.run(line, shell=True, check=True)


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    path = tmp_path_factory.mktemp("docs") / "addresses.duckdb"
    shown = call(sys.executable, FOLDER.parent / "cli.py", "demo", path)
    assert "The axes stay" in shown and "**axis of evil**" in shown and "New words:" in shown
    Store(path).refresh(documents=True)
    return path


@pytest.mark.parametrize("page", PAGES)
def test_the_references_are_current(page):
    assert (FOLDER / page).read_text() == PAGES[page](), "Run: make docs"


def test_links_lead_somewhere():
    for page in [*FOLDER.glob("*.md"), *FOLDER.parent.glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)]+)", page.read_text()):
            file, _, anchor = target.partition("#")
            linked = page.parent / (file or page.name)
            assert linked.exists(), (page.name, target)
            if anchor:
                text = linked.read_text().lower().replace(",", "")
                headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
                assert anchor.replace("-", " ") in headings, (page.name, target)


def run_page(page):
    return [shell(line) for line in "".join(blocks(page, "sh")).splitlines()]


def test_the_python_example():
    exec(blocks("python.md", "python")[0], names := {})
    assert {row[1] for row in names["rows"]} == {"the", "sat"}


def test_the_cookbook_in_a_stock_client(addresses):
    with duckdb.connect(addresses, read_only=True) as connection:
        _, terms, oil, multiplied, odd, rank, texts, found, evil = (
            connection.execute(query).fetchall() for query in blocks("sql.md", "sql")
        )
    store = Store(addresses)
    vectors = store.vectors()
    assert (len(terms), odd, rank) == (6, [("wheat",)], [(vectors.rank("army", "navy"),)])
    assert list(dict(oil)) == list(dict(store.neighbors("oil", 5, where="count >= 100")))
    assert list(dict(multiplied)) == list(
        dict(store.analogy("army", "soldiers", "navy", 5, rule="mul"))
    )
    assert texts[0][0] == pytest.approx(
        vectors.text_similarity("lower taxes", "cut public spending"), abs=1e-5
    )
    assert list(dict(found)) == [
        hit.id
        for hit in store.search("moon rockets and space", 3, where="year > 1950", ranking="vectors")
    ]
    assert evil[0][0] == store.search("axis of evil")[0].id == "2002-Bush-1"
    assert [hit.id for hit in store.search('"axis of evil"')] == ["2002-Bush-1"]


def test_the_cron_recipe():
    for size in (400, 100):
        with duckdb.connect("warehouse.duckdb") as warehouse:
            warehouse.execute("CREATE OR REPLACE TABLE tickets (id VARCHAR, body VARCHAR)")
            warehouse.executemany(
                "INSERT INTO tickets VALUES (?, ?)",
                [(each["id"], each["text"]) for each in topic_corpus(size)],
            )
        for line in blocks("warehouse.md", "sh")[0].splitlines():
            shell(line)
        with duckdb.connect("warehouse.duckdb") as warehouse:
            assert warehouse.execute("SELECT sum(count) FROM embedstore.vectors").fetchone() == (
                size * 30,
            )


def test_the_gensim_table(addresses):
    pytest.importorskip("gensim")

    def same(theirs, ours):
        if isinstance(theirs, list | tuple):
            return all(same(*pair) for pair in zip(theirs, ours, strict=True))
        return theirs == ours if isinstance(theirs, str) else np.allclose(theirs, ours, atol=1e-5)

    vectors = Store(addresses).vectors()
    names = {"vectors": vectors, "wv": vectors.to_gensim()}
    rows = re.findall(
        r"^\| `(.*wv.*)` \| `(.*)` \|$", (FOLDER / "gensim.md").read_text(), re.MULTILINE
    )
    assert len(rows) > 10
    for theirs, ours in rows:
        assert same(eval(theirs, names), eval(ours, names)), ours


def test_the_page_on_search(addresses):
    shutil.copy(addresses, "addresses.duckdb")
    quoted, _, _, _, new, _, synonyms = run_page("search.md")
    assert "**medical care**" in quoted and "note-1" in new and "railroad,railway," in synonyms


def test_the_page_on_change(addresses):
    shutil.copy(addresses, "addresses.duckdb")
    assert "soviet" in shell(blocks("change.md", "console")[0].splitlines()[0].removeprefix("$ "))
    assert all(run_page("change.md"))


def test_the_page_on_items():
    random, aisles = Random(0), [["tea", "milk", "sugar", "scones", "jam"], [*"abcdefgh"]]
    rows = [
        f"{invoice},{item},{time}\n"
        for invoice in range(300)
        for time, item in enumerate(random.sample(aisles[invoice % 2], 3))
    ]
    Path("sales.csv").write_text("".join(["invoice,product,time\n", *rows[:800]]))
    Path("today.csv").write_text("".join(["invoice,product,time\n", *rows[800:]]))
    Path("names.csv").write_text("product,name\ntea,Earl Grey\n")
    _, _, of_basket, _, _ = run_page("items.md")
    assert set(of_basket.split()[2::2]) == {"sugar", "scones", "jam"}
    store = Store("shop.duckdb")
    assert (store.status().tokens, store.labels(["tea"])) == (900, {"tea": "Earl Grey"})


def test_the_mounted_app(addresses):
    from fastapi.testclient import TestClient

    shutil.copy(addresses, "addresses.duckdb")
    names = {"is_staff": lambda request: "x-staff" in request.headers}
    exec(blocks("explorer.md", "python")[0], names)
    client, path = TestClient(names["site"]), "/words/api/document?id=1941-Roosevelt-1"
    assert client.get(path).status_code == 401
    assert client.get(path, headers={"x-staff": "1"}).json()["metadata"]["year"] == 1941


def test_public_signatures_can_be_inspected():
    methods = dict(inspect.getmembers(Store, inspect.isfunction))
    signatures = {name: inspect.signature(method) for name, method in methods.items()}
    assert "where" in signatures["search"].parameters
