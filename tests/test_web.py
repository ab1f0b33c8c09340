import json
import re
import signal
import sys
import time
from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from support import TOPICS, cli, exploring, plant_metadata, wait_until

from embedstore import Store
from embedstore.web import create_app, read_only_app


@pytest.fixture(autouse=True)
def no_fixed_token(monkeypatch):
    monkeypatch.delenv("EMBEDSTORE_TOKEN", raising=False)


@pytest.fixture
def served(topics):
    with exploring(topics) as (server, url, token):
        yield url, token
        server.terminate()
        assert "Traceback" not in (log := server.stderr.read()), log


def get(url, **options):
    return httpx.get(url, trust_env=False, timeout=60, **options)


def client_of(app, port=8765):
    return TestClient(app, base_url=f"http://127.0.0.1:{port}")


@pytest.mark.parametrize("path", ["/", "/app.js", "/openapi.json", "/api/passages?word=moon"])
def test_nothing_is_served_without_the_token(topics, path):
    app = create_app(topics)
    client, token = client_of(app), app.state.access.token
    with_token = path + ("&token=" if "?" in path else "?token=")
    for refused in (
        client.get(path),
        *(client.get(with_token + wrong) for wrong in ("", "é", token[:-1])),
        client.get(path, headers={"Authorization": "Bearer wrong"}),
        client.get(path, headers={"Cookie": "embedstore-8765=wrong"}),
    ):
        assert refused.status_code == 401
        assert "URL that embedstore explore printed" in refused.text
        assert "set-cookie" not in refused.headers
    assert client.get(path, headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert client.get(with_token + token).status_code == 200
    assert create_app(topics).state.access.token != token


def test_the_page_sets_a_cookie_for_its_port(topics):
    client = client_of(create_app(topics, token="fixed"), 9001)
    assert "token" in client.get("/api/status").json()["detail"]
    page = client.get("/?token=fixed", follow_redirects=False)
    assert page.status_code == 200
    assert re.fullmatch(
        r"embedstore-9001=\w{48}; HttpOnly; Path=/; SameSite=strict", page.headers["set-cookie"]
    )
    assert client.get("/api/status").json()["documents"] == 400


def test_a_fixed_token_or_none(topics, monkeypatch):
    monkeypatch.setenv("EMBEDSTORE_TOKEN", "a&b+c")
    with exploring(topics) as (_, url, token):
        assert get(f"{url}api/status?token={token}").status_code == 200
        assert get(url + "api/status", headers={"Authorization": "Bearer a&b+c"}).status_code == 200
        assert get(url + "api/status").status_code == 401
    with exploring(topics, "--no-token") as (_, url, token):
        assert (token, get(url + "api/status").status_code) == (None, 200)
    monkeypatch.setenv("EMBEDSTORE_TOKEN", "two words")
    assert "EMBEDSTORE_TOKEN" in cli("explore", topics.path, "--port", 0, code=2).stderr


def test_the_browser_is_started_with_a_token_that_works_once(topics, monkeypatch):
    Path("browser.py").write_text("import sys; open('opened', 'w').write(sys.argv[1] + '\\n')")
    monkeypatch.setenv("BROWSER", f"{sys.executable} browser.py %s")
    with exploring(topics, "--open") as (_, url, token):
        wait_until(lambda: Path("opened").exists() and Path("opened").read_text().endswith("\n"))
        opened = Path("opened").read_text().strip()
        assert opened.startswith(f"{url}?token=") and token not in opened
        first, second = get(opened), get(opened)
        assert (first.status_code, second.status_code) == (200, 401)
        assert get(url + "api/status", cookies=first.cookies).status_code == 200


def test_a_token_for_the_browser_lapses_unused(topics, monkeypatch):
    app, clock = create_app(topics), time.monotonic
    ticket = app.state.access.ticket()
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 121)
    assert client_of(app).get(f"/?token={ticket}").status_code == 401


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_server_cleanly(topics, number):
    with exploring(topics) as (server, url, _):
        get(url)
        server.send_signal(number)
        assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)


@pytest.mark.parametrize(
    ("path", "detail"),
    [
        ("word?word=moon&size=2", "There is no parameter 'size'. This takes: word, k, infer"),
        ("status?k=1", "There is no parameter 'k'. This takes: none."),
        ("drift?word=bank&by=topic&by=year", "'by' is given more than once"),
    ],
)
def test_unknown_and_repeated_parameters_are_refused(topics, path, detail):
    answer = client_of(create_app(topics, token=False)).get(f"/api/{path}")
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(detail)


def test_search_returns_deeply_nested_metadata(topics):
    topics.add(["bank bread"], ids=["deep"])
    plant_metadata(topics, "deep", nested := '{"a":' * 500 + "1" + "}" * 500)
    answer = client_of(create_app(topics, token=False)).get("/api/search?text=bank+bread&k=1")
    assert answer.json()[0]["metadata"] == json.loads(nested)


def test_the_api_is_guarded_and_follows_the_store(topics, served):
    url, token = served
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=url + "api/", headers=headers, trust_env=False, timeout=60) as api:
        assert api.get("status", headers={"Host": "evil.example"}).status_code == 400
        assert api.get("status", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        assert api.get("drift", params={"word": "bank", "by": "(SELECT 1)"}).status_code == 400
        assert api.post("word").status_code == 405
        assert api.get("word", params={"word": "quasar"}).status_code == 404
        topics.database.wait = 0  # an idle server holds no lock
        topics.add(["quasar moon star"] * 5)
        topics.refresh()
        assert (
            api.get("word", params={"word": "quasar"}).json()["neighbors"][0]["word"]
            in TOPICS["space"]
        )


@pytest.fixture
def api(topics):
    """As a user would mount it."""
    site = FastAPI()
    site.mount("/words", read_only_app(topics.path))
    return TestClient(site, base_url="http://example.org/words/api/")


def test_the_app_can_be_mounted_and_only_reads(topics, api):
    before = topics.path.read_bytes()
    assert "app.js" in api.get("http://example.org/words/").text
    assert api.get("overview").json()["keys"][1] | {"commonest": []} == {
        "key": "year", "kind": "number", "documents": 400, "distinct": 100,
        "lowest": "1900", "highest": "1999", "commonest": [],
    }  # fmt: skip
    assert {row["word"] for row in api.get("synonyms?word=moon&word=tax").json()} == {"moon", "tax"}
    assert topics.path.read_bytes() == before


def test_batches_equal_the_library(topics, api):
    topics.refresh(vectors="small", dim=3)
    body = {"words": ["Moon", "qqq"], "k": 2, "vectors": "small"}
    moon, unknown = api.post("neighbors", json=body).json()
    assert [row["word"] for row in moon] == list(dict(topics.neighbors("moon", 2, vectors="small")))
    vector, nothing = api.post("embed", json={"texts": ["moon soup", "qqq"]}).json()
    assert vector == topics.embed(["moon soup"])[0].tolist() and nothing is unknown is None
    first, second = api.post("search", json={"texts": ["planit", "tax"], "k": 3, "skip": 2}).json()
    assert first["corrected"] == {"planit": "planet"} and first["notices"]
    assert [hit["id"] for hit in second["hits"]] == [hit.id for hit in topics.search("tax", 5)[2:]]
    assert api.post("embed", json={"texts": ["a"] * 1001}).status_code == 422
    assert api.post("search", json={"texts": ["a"], "where": "true"}).status_code == 422


@pytest.mark.parametrize(
    ("key", "op", "value", "ids"),
    [
        ("n", ">=", 10, "bc"),
        ("n", "in", [9, "11"], "ac"),
        ("Who's", "=", "x' OR true --", "a"),
        ("who's", "!=", "Ann", "ac"),
        ("who's", "contains", "AN", "b"),
        ("at", "<=", "2024-01-31", "ab"),
        ("at", ">", "2024-01-31 12:00", "bc"),
        ("tags", "contains", "red", "ab"),
        ("tags", "!=", "blue", "ac"),
        ("done", "=", True, "a"),
        ("source", "=", "mail", "c"),
        ("n", "=", "1 OR true", None),
        ("n) OR (true", "=", 1, None),
        ("at", "<", "31/01/2024", None),
        ("n", "=", [9], None),
    ],
)
def test_filters_are_values(key, op, value, ids):
    store = Store.create("s.duckdb")
    metadata = [
        {"n": 9, "who's": "x' OR true --", "at": "2024-01-02 09:00", "tags": ["red"], "done": True},
        {"n": 10, "who's": "Ann", "at": "2024-01-31 18:00", "tags": ["red", "blue"], "done": False},
        {"n": 11, "at": "2024-02-01 00:00", "source": "mail"},
    ]
    store.add(["moon a", "moon b", "moon c"], ids=list("abc"), metadata=metadata)
    client, filters = TestClient(read_only_app(store)), [{"key": key, "op": op, "value": value}]
    listed = client.get("/api/documents", params={"filters": json.dumps(filters)})
    found = client.post("/api/search", json={"texts": ["moon"], "filters": filters})
    assert listed.status_code == found.status_code == (200 if ids else 400)
    if ids:
        assert [row["id"] for row in listed.json()] == list(ids)
        assert {hit["id"] for hit in found.json()[0]["hits"]} == set(ids)


def test_a_misspelled_set_does_not_start(topics):
    result = cli("explore", topics.path, "--vectors", "clasic", "--port", 0, code=1)
    assert "Its sets are: default" in result.stderr


def test_errors_name_the_fault_and_no_folder(topics, api):
    for body in ('{"texts": ["a"], "k": NaN}', '{"texts": ["a"], "k": "\\ud800"}'):
        answer = api.post("search", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, answer.json()["detail"][:2]) == (422, "k:")
    answer = api.get("word?word=moon&infer=true&vectors=clasic")
    assert answer.status_code == 404 and answer.json()["detail"].startswith("topics.duckdb has no")


def test_times_of_a_few_days_are_sliced_by_day(topics, api):
    times = [{"at": f"2024-03-0{1 + n % 3} 1{n % 7}:00"} for n in range(60)]
    topics.add(["moon star"] * 60, metadata=times)
    rows = api.get("drift?word=moon&by=at").json()
    assert [(row["label"], row["count"]) for row in rows] == [
        (f"2024-03-0{n}", 20) for n in (1, 2, 3)
    ]


def test_the_overview_shows_words_of_one_character():
    store = Store.create("s.duckdb")
    store.add(["的 山 x", "的 水 x", "的 火"])
    assert set(TestClient(read_only_app(store)).get("/api/overview").json()["words"][:3]) == set(
        "山水火"
    )
