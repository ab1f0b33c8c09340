import json
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright
from support import COMMAND, TOPICS, cli, default_signals, plant_metadata, wait_until

from embedstore.web import create_app

NASTY = "<img src=x onerror=\"document.title='hacked'\"> bank bread <script>alert(1)</script>"


@pytest.fixture(autouse=True)
def no_fixed_token(monkeypatch):
    monkeypatch.delenv("EMBEDSTORE_TOKEN", raising=False)


@contextmanager
def exploring(store, *options):
    """Yield the process, and the address and token that it prints."""
    with subprocess.Popen(
        [*COMMAND, "explore", store.path, "--port", "0", *options],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=default_signals,
    ) as server:
        try:
            line = server.stderr.readline()
            yield (
                server,
                *re.search(r"(http://127\.0\.0\.1:\d+/)(?:\?token=(\S+))? ", line).groups(),
            )
        finally:
            server.terminate()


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
        ("word?word=moon&vectors=small", "There is no parameter 'vectors'. This takes: word, k."),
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


def test_the_page_in_a_browser(topics, served):
    url, token = served
    topics.add([NASTY], ids=["<b>id</b>"])
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        page, requests, errors = (
            playwright.chromium.launch(executable_path=program).new_page(),
            [],
            [],
        )
        expect.set_options(timeout=60_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        assert page.goto(url).status == 401
        expect(page.locator("body")).to_contain_text("Open the URL that embedstore explore printed")
        assert page.goto(f"{url}?word=moon&token={token}#map").status == 200
        expect(page).to_have_url(f"{url}?word=moon#map")
        expect(page.locator("#status")).to_contain_text("401 documents")
        assert page.evaluate("document.cookie") == ""
        assert page.reload().status == 200
        page.goto(f"{url}?token={token}")
        expect(page).to_have_url(url)
        page.get_by_label("Word").fill("Bank")
        page.keyboard.press("Enter")
        expect(page.locator("#senses .entry").nth(1)).to_be_visible()
        expect(page.locator("#passages .entry")).to_have_count(5)
        page.get_by_label("Metadata key").select_option("topic")
        page.get_by_text("Compare slices").click()
        expect(page.locator("#slices tr")).to_have_count(5)
        word = page.locator("#map text").nth(3).text_content()
        page.locator("#map text").nth(3).click()
        expect(page).to_have_url(f"{url}?view=word&word={word}")
        page.goto(f"{url}?view=analogy&a=moon&b=star&c=soup")
        expect(page.locator("#answers a").first).to_have_text(
            topics.analogy("moon", "star", "soup")[0][0]
        )
        page.goto(f"{url}?view=search&text=bank+bread")
        expect(page.locator("#hits .entry").first).to_contain_text(NASTY)
        expect(page.locator("#hits mark").first).to_contain_text("bank")
        assert page.locator("main img, main script").count() == 0
        page.goto(f"{url}?word=planit")
        expect(page.locator(".error")).to_contain_text('Did you mean "planet"')
    assert not errors
    assert all(request.startswith(url) for request in requests)
