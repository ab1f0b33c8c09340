"""The explorer's page, in a real browser."""

import shutil
from datetime import date, timedelta
from itertools import combinations

import duckdb
import pytest
from playwright.sync_api import expect, sync_playwright
from support import TOPICS, exploring, topic_corpus

from embedstore import Store

NASTY = "<img src=x onerror=\"document.title='hacked'\"> bank bread <script>alert(1)</script>"
ARABIC = "مرحبا بالعالم الجميل"


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, names)), None)
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not errors and all(url.startswith("http://127.0.0.1") for url in requests)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Its set `old` is stale, and its default one is not."""
    store, rows = Store.create(tmp_path_factory.mktemp("page") / "page.duckdb"), topic_corpus()
    for at, row in enumerate(rows):
        row["day"] = str(date(2020, 1, 1) + timedelta(3 * at))
    store.add(rows, id="id")
    store.refresh(vectors="old", dim=2)
    store.add([NASTY, ARABIC, "moon quasar star"], ids=["<b>id</b>", "arabic", "rare"])
    store.refresh(dim=16, subwords=0)
    return store


@pytest.fixture(scope="module")
def url(store):
    with exploring(store, "--no-token") as (_, url, _):
        yield url


def test_the_token_becomes_a_cookie(page, topics, monkeypatch):
    monkeypatch.delenv("EMBEDSTORE_TOKEN", raising=False)
    with exploring(topics) as (_, url, token):
        assert page.goto(url).status == 401
        assert page.goto(f"{url}?word=moon&token={token}#map").status == 200
        expect(page).to_have_url(f"{url}?word=moon#map")
        expect(page.locator("#status")).to_contain_text("400 documents")
        assert page.evaluate("document.cookie") == ""
        assert page.reload().status == 200


def test_the_first_page_shows_the_corpus_and_completes_words(page, url):
    page.goto(url)
    expect(page.locator("#corpus")).to_contain_text("1900 to 1999")
    expect(page.locator("#groups ul")).to_have_count(4)
    expect(page.locator("#changes")).not_to_contain_text("Working")
    page.get_by_label("Word", exact=True).fill("Mo")
    expect(page.locator("#completions option")).to_have_count(2)
    word = page.locator("#groups a").first.text_content()
    page.locator("#groups a").first.click()
    expect(page.locator("h1")).to_have_text(word)
    expect(page.locator("#neighbors")).to_contain_text("Cosine is")
    expect(page.locator("#contexts")).to_contain_text("PMI compares")


def test_a_store_without_vectors_says_so_and_has_passages(page):
    store = Store.create("bare.duckdb")
    store.add(["The moon rose."])
    with exploring(store, "--no-token") as (_, url, _):
        page.goto(url)
        expect(page.locator("#banner")).to_contain_text("no vectors yet")
        page.locator("#words a", has_text="moon").click()
        expect(page.locator("#passages mark")).to_have_text("moon")


def test_a_search_leads_to_whole_documents(page, url):
    page.goto(f"{url}?view=search&text=planit+qqqqq")
    expect(page.locator("#hits .banner")).to_contain_text(['Searched for "planet"', "qqqqq"])
    page.get_by_text("More results").click()
    expect(page.locator("#hits .entry")).to_have_count(20)
    page.get_by_label("Filter by").select_option("year")
    page.get_by_label("Value").fill("1997")
    page.get_by_text("Add filter").click()
    expect(page.locator("#filters")).to_contain_text("year is at least 1997")
    expect(page.locator("#hits .entry").first).to_contain_text("year: 199")
    page.locator("#hits .source").first.click()
    expect(page.locator("#text mark", has_text="planet").first).to_be_visible()
    assert page.locator("#text .text").text_content() in [row["text"] for row in topic_corpus()]
    expect(page.locator("#metadata tr", has_text="topic")).to_contain_text("space")
    expect(page.locator("#similar .entry")).to_contain_text(["space"] * 5)


def test_users_text_stays_text_and_keeps_its_direction(page, url):
    page.goto(f"{url}?view=search&text=bank+bread")
    expect(page.locator("#hits .entry").first).to_contain_text(NASTY)
    page.locator("#hits .source").first.click()
    expect(page.locator("#text .text")).to_have_text(NASTY)
    assert page.locator("main img, main script, main h2 b").count() == 0
    page.goto(f"{url}?word={ARABIC.split()[0]}")
    expect(page.locator("#passages .excerpt p")).to_have_css("direction", "rtl")


def test_any_key_can_be_compared_in_view(page, url):
    page.goto(f"{url}?word=bank&by=year&step=50")
    expect(page.locator("#slices .label")).to_have_text(["1900–1949", "1950–1999"])
    for key, first in (("topic", "money"), ("day", "2020-Q1")):
        page.get_by_label("Metadata key").select_option(key)
        page.get_by_text("Compare slices").click()
        expect(page.locator("#slices .label").first).to_have_text(first)
        expect(page.locator("#slices .chart").first).to_be_in_viewport()
        assert page.locator("#slices .band").count() and page.locator("#slices mark").count()
    page.goto(f"{url}?word=bank&by=year")
    expect(page.locator("#slices .label").first).to_have_text("1900–1909")


def test_passages_have_sources_and_marks_and_more_follow(page, url):
    page.goto(f"{url}?word=moon")
    page.get_by_text("More passages").click()
    expect(page.locator("#passages .source")).to_have_count(10)
    assert len(set(page.locator("#passages .source").all_text_contents())) == 10
    assert set(" ".join(page.locator("#passages mark").all_text_contents()).split()) == {"moon"}


def test_unknown_and_rare_words_lead_on(page, url):
    page.goto(f"{url}?word=planit")
    page.locator(".error a", has_text="planet").click()
    expect(page.locator("h1")).to_have_text("planet")
    page.goto(f"{url}?word=quasar")
    expect(page.locator("#neighbors")).to_contain_text("estimate")
    expect(page.locator("#passages mark")).to_have_text("quasar")
    page.goto(f"{url}?view=analogy&a=quasar&b=moon&c=soup")
    expect(page.locator(".error")).to_have_text(
        '"quasar" occurs once, below the minimum count of 5.'
    )


def test_the_set_can_be_chosen_and_only_its_age_is_shown(page, url, store):
    page.goto(f"{url}?word=moon")
    expect(page.get_by_label("Set of vectors")).to_have_value("default")
    expect(page.locator("#status")).not_to_contain_text("due")
    page.get_by_label("Set of vectors").select_option("old")
    expect(page.locator("#status")).to_contain_text("a refresh is due")
    expected = list(dict(store.neighbors("moon", 15, vectors="old")))
    expect(page.locator("#neighbors a")).to_have_text(expected)
    page.locator("#neighbors a").first.click()
    expect(page.get_by_label("Set of vectors")).to_have_value("old")


@pytest.mark.parametrize("width", [390, 700, 960])
def test_narrow_pages_keep_words_whole_and_labels_legible(page, url, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{url}?word=bank&by=year&step=50")
    expect(page.locator("#slices .chart")).to_have_count(2)
    expect(page.locator("#map text").first).to_be_visible()
    assert page.locator("#map text").first.bounding_box()["height"] >= 13
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    lines = "all => Math.max(...all.map((each) => each.getClientRects().length))"
    assert page.locator("main a[data-word], .label bdi").evaluate_all(lines) == 1


def test_back_restores_the_word_and_the_position(page, url):
    page.goto(f"{url}?word=moon")
    page.get_by_label("Word", exact=True).fill("soup")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("soup")
    page.go_back()
    expect(page.get_by_label("Word", exact=True)).to_have_value("moon")
    expect(page.locator("#senses .entry").first).to_be_visible()
    page.locator("#passages .source").last.click()
    expect(page.locator("#text")).to_be_visible()
    page.go_back()
    expect(page.locator("#passages .source").last).to_be_in_viewport()


def test_drift_is_a_few_keys_away(page, url):
    page.goto(f"{url}?word=moon")
    expect(page.get_by_label("Metadata key")).to_be_visible()
    page.get_by_label("Word", exact=True).focus()
    for key in ("Tab", "Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Metadata key")).to_be_focused()


def test_a_locked_store_says_so_and_the_page_goes_on(page, topics):
    with exploring(topics, "--no-token") as (_, url, _):
        with duckdb.connect(topics.path):
            page.goto(f"{url}?word=moon")
            expect(page.locator("#locked")).to_be_visible()
        expect(page.locator("h1")).to_have_text("moon")
        expect(page.locator("#locked")).to_be_hidden()


def test_the_analogys_example_comes_from_the_corpus(page, url, store):
    page.goto(f"{url}?view=analogy")
    expect(page.locator("#example a")).to_have_count(4)
    words = page.locator("#example a").all_text_contents()[:3]
    page.get_by_text("what?").click()
    expect(page.locator("#answers a").first).to_have_text(store.analogy(*words)[0][0])


def test_items_have_labels_separators_and_room_on_the_map(page):
    store = Store.create("shop.duckdb", items=True, window="document")
    store.add([[f"sku {word}" for word in row["text"].split()[:6]] for row in topic_corpus()])
    store.refresh(dim=8)
    names = "SELECT word, 'LARGE HANGING ' || upper(word[5:]) FROM unigrams"
    store.sql(f"CREATE TABLE labels AS {names}", write=True)
    with exploring(store, "--no-token") as (_, url, _):
        page.goto(url)
        page.get_by_label("Word", exact=True).fill("hanging moo")
        expect(page.locator("#completions option")).to_have_attribute("value", "sku moon")
        page.goto(f"{url}?word=sku+moon")
        expect(page.locator("#passages mark").first).to_have_text("LARGE HANGING MOON")
        expect(page.locator("#passages .entry").first.locator("li")).to_have_count(6)
        assert (
            page.locator("#neighbors a").first.text_content().split()[-1].lower() in TOPICS["space"]
        )
        boxes = [each.bounding_box() for each in page.locator("#map text").all()]
        assert len(boxes) > 10
        for a, b in combinations(boxes, 2):
            assert any(
                a[at] + a[size] <= b[at] + 1 or b[at] + b[size] <= a[at] + 1
                for at, size in (("x", "width"), ("y", "height"))
            )


def test_a_filter_alone_lists_documents(page, url):
    page.goto(f'{url}?view=search&filters=[{{"key":"year","value":1950}}]')
    expect(page.locator("#hits .source")).to_have_text(["d200", "d201", "d202", "d203"])
