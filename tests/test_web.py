import re
import shutil
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from support import COMMAND, TOPICS

NASTY = "<img src=x onerror=\"document.title='hacked'\"> bank bread <script>alert(1)</script>"


@pytest.fixture
def url(topics):
    with subprocess.Popen(
        [*COMMAND, "explore", topics.path, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
        finally:
            server.terminate()


def test_the_api_is_guarded_and_follows_the_store(topics, url):
    with httpx.Client(base_url=url + "api/", trust_env=False, timeout=60) as api:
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


def test_the_page_in_a_browser(topics, url):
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
        page.goto(url)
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
        assert page.locator("main img, main script").count() == 0
        page.goto(f"{url}?word=planit")
        expect(page.locator(".error")).to_contain_text('Did you mean "planet"')
    assert not errors
    assert all(request.startswith(url) for request in requests)
