import random
import re
import unicodedata

import pytest
from support import assert_counts, cli, cli_json

from embedstore import Store
from embedstore.analysis.phrases import accept_phrases, phrases
from embedstore.errors import QueryError, UsageError
from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
from embedstore.text.tokenizer import Tokenizer

CASES = [
    ("आधुनिक मानक हिन्दी", ["आधुनिक", "मानक", "हिन्दी"]),
    ("Café " + unicodedata.normalize("NFD", "café"), ["café", "café"]),
    ("a\u2009b\u00a0c\u202fd", ["a", "b", "c", "d"]),
    ("hy\u00adphen", ["hyphen"]),
    ("before\0after", ["before", "after"]),
    ("Don't don’t 'quoted'", ["don't", "don't", "quoted"]),
    ("我爱北京", ["我", "爱", "北", "京"]),
    ("東京のタワー", ["東", "京", "の", "タワー"]),
    ("ΟΔΟΣ οδος", ["οδος", "οδος"]),
    ("short " + "QUJD" * 60 + " end", ["short", "end"]),
    ("eﬃcient ＵＳＢ２ ｹｰﾌﾞﾙ m²", ["efficient", "usb2", "ケーブル", "m²"]),
    ("كِتَاب كتـاب ﻛﺘﺎﺏ ﻻ שָׁלוֹם צה״ל ג׳ירפה", [*["كتاب"] * 3, "لا", "שלום", 'צה"ל', "ג'ירפה"]),
    (
        "mainte-\n nance cof\xad\r\nfee UN-\nbacked pre- and",
        ["maintenance", "coffee", "un", "backed", "pre", "and"],
    ),
    (
        "3.11, 1,000.5 web2.0 end.Next 7. _new_york_",
        ["3.11", "1,000.5", "web2.0", "end", "next", "7", "new_york"],
    ),
    ("see https://t.co/a?b=1&amp;c, (www.x.org/y) 看http://a.cn/1这", ["see", "看", "这"]),
    ("\x1b[1;31mred\x1b[0m gr\x1b[Kep", ["red", "grep"]),
    (
        "caf&eacute; it&#39;s it&#x2019;s a&amp;gt;b &no; &#55296;",
        ["café", "it's", "it's", "a", "b", "no", "55296"],
    ),
    ("ASP.NET/C# [a](http://b.c/d_(e))f 1，2", ["asp", "net", "c", "a", "f", "1", "2"]),
    ("Red/green/" * 9, ["red", "green"] * 9),
    ("a\n" + "Ab+/" * 19 + "\nQUJD+w==\nThanks " + "0f" * 32, ["a", "thanks", "0f" * 32]),
    ("begin\n" + ("M" + "AX> " * 15 + "\n") * 2 + "end", ["begin", "end"]),
    ("ok😂😂 ❤️❤ 👍🏽 🇩🇪🇫🇷 👩‍🔬 #️⃣ ©", ["ok", "😂", "😂", "❤", "❤", "👍🏽", "🇩🇪", "🇫🇷", "👩‍🔬", "#⃣"]),
]


def test_python_sql_and_counts_agree():
    store = Store.create("s.duckdb")
    for text, tokens in CASES:
        assert store.tokenize(text) == tokens
        assert store.sql("SELECT tokenize(?)", [text]) == [(tokens,)]
    store.add(text for text, _ in CASES)
    assert_counts(store, [tokens for _, tokens in CASES])


def test_lookups_are_spelled_as_sql_spells_them():
    store = Store.create("s.duckdb", language="TR_tr")
    words = [*(text for text, _ in CASES), "".join(map(chr, range(0xFB00, 0xFFF0)))]
    rows = store.sql("SELECT _store.normalize(unnest(?))", [words])
    assert Tokenizer(store.settings).normalize(words) == [word for (word,) in rows]
    assert store.tokenize("Işık İzmir SINIR sinir") == ["ışık", "izmir", "sınır", "sinir"]


def test_a_lookup_says_how_the_store_cuts_it(topics):
    for word, said in (
        ("well-being", '"well", "being"'),
        ("U.S.", '"u", "s"'),
        ("moon!", '"moon"'),
    ):
        assert said in cli("neighbors", topics.path, word, code=1).stderr


def test_thai_is_not_one_token():
    assert len(Store.create("s.duckdb").tokenize("ภาษาไทยเป็นภาษาที่สวยงาม")) > 5


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_the_bulk_path_equals_the_macro(tokenizer):
    rng = random.Random(0)
    pieces = [
        *" ,.'’\n\t-_=<aBzÉ9Σσο\u0301\u0338\u00ad\u00a0\0北カ\"#*&;/אּ２😂\u200d\ufe0f\u20e3",
        "word",
        " ",
        "amp",
        "www",
        "7",
    ]
    documents = ["".join(rng.choices(pieces, k=rng.randint(0, 400))) for _ in range(1500)]
    tokenize = Tokenizer(CountSettings(tokenizer=tokenizer)).tokenize
    small = [
        t
        for at in range(0, 1500, 100)
        for t in tokenize(documents[at : at + 100], Resources.of()).to_lists()
    ]
    assert tokenize(documents, Resources.of()).to_lists() == small


def test_a_pattern_keeps_codes():
    store = Store.create("s.duckdb", pattern=r"[\pL\pN][\pL\pN+#]*")
    assert store.tokenize("C++ gave 0x80070005.") == ["c++", "gave", "0x80070005"]
    with pytest.raises(UsageError, match="not valid"):
        Store.create("t.duckdb", pattern="(")


def test_icu_finds_words_and_the_macro_explains_itself():
    store = Store.create("s.duckdb", tokenizer="icu")
    store.add(["我们喜欢北京。"])
    assert {word for word, _ in store.sql("SELECT word, count FROM unigrams")} == {
        "我们",
        "喜欢",
        "北京",
    }
    with pytest.raises(QueryError, match="icu"):
        store.sql("SELECT tokenize('x')")


def test_phrases_are_found_and_become_tokens():
    rng = random.Random(0)
    filler = [f"w{number}" for number in range(30)]
    store = Store.create("s.duckdb")
    store.add(
        " ".join([*rng.choices(filler, k=5), "New York", *rng.choices(filler, k=5)])
        for _ in range(40)
    )
    assert [(p.phrase, p.count, round(p.npmi, 6)) for p in phrases(store)] == [("new york", 40, 1)]
    accept_phrases(store, ["New York"])
    store.add(["in NEW YORK today", "new"])
    assert store.sql("SELECT word, count FROM unigrams WHERE word LIKE 'new%' ORDER BY 1") == [
        ("new", 1),
        ("new york", 41),
    ]
    assert store.sql("SELECT tokenize('to New York')") == [(["to", "new york"],)]
    store.refresh(dim=4)
    assert len(cli_json("neighbors", "s.duckdb", "New York")) == 10
    cli("phrases", "s.duckdb", "--clear")
    assert store.tokenize("new york") == ["new", "york"]


def test_a_phrase_does_not_span_a_stop_word():
    store = Store.create("s.duckdb", stopwords="english")
    store.add(["bank of england"] * 20 + ["red wine"] * 20)
    assert [each.phrase for each in phrases(store)] == ["red wine"]


@pytest.mark.parametrize(
    "pattern", [r"\w+", r"(?u)\b\w\w+\b", r"[^\W\d_]+", r"[\w'-]+", r"\d+|\\w", r"[^\D]+", r"\W+"]
)
def test_a_patterns_classes_mean_what_they_do_in_python(pattern):
    text = r"café москва l'été x snake_case ٣٤ 42 \w"
    store = Store.create("s.duckdb", pattern=pattern)
    assert store.tokenize(text) == re.findall(pattern, text)
    assert store.rebuild(window=2).pattern == store.rebuild(pattern=pattern).pattern


def test_a_boundary_that_only_knows_ascii_is_refused():
    with pytest.raises(UsageError, match="ASCII"):
        Store.create("s.duckdb", pattern=r"\b[a-zé]+\b")


def test_phrases_and_stop_words_go_on_matching_when_case_is_kept():
    text = "The Bank of America in New York, not new york"
    store = Store.create("s.duckdb", phrases=["New York", "bank of america"], stopwords=["the"])
    store.add([text])
    store.rebuild(keep_case=True)
    expected = ["Bank of America", "in", "New York", "not", "new york"]
    assert store.tokenize(text) == store.sql("SELECT tokenize(?)", [text])[0][0] == expected
    assert_counts(store, [expected])
    assert store.rebuild(keep_case=False).lists_ignore_case is False
    cased = Store.create("cased.duckdb", keep_case=True, phrases=["White House"])
    assert cased.tokenize("White House, white house") == ["White House", "white", "house"]


@pytest.mark.parametrize("options", [{}, {"keep_case": True}, {"items": True, "keep_case": False}])
def test_python_spells_words_as_sql_does(options):
    store = Store.create("s.duckdb", **options)
    letters = [chr(code) for code in range(0x1F000) if unicodedata.category(chr(code))[0] != "C"]
    words = [f"Ο{letter}Σ" for letter in [*letters, *"\0\x1f\x85\xad\u200b\u200d\ufeff"]]
    [(in_sql,)] = store.sql("SELECT [_store.normalize(word) FOR word IN ?::VARCHAR[]]", [words])
    assert Tokenizer(store.settings).normalize(words) == in_sql
