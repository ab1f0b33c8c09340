import io
from pathlib import Path

import pytest
from support import texts

from embedstore import Store
from embedstore.errors import InputError
from embedstore.text.decoding import Decoded

RUSSIAN = "Вчера вечером мы долго гуляли по старому городу и говорили о погоде.\n"
POLISH = "Wczoraj wieczorem poszliśmy nad rzekę, żeby zobaczyć śpiące łabędzie i gęsi.\n"
JAPANESE = "昨日の夜、私たちは古い町を歩きながら天気の話をしました。\n"
GREEK = "Χθες το βράδυ περπατήσαμε στην παλιά πόλη και μιλήσαμε για τον καιρό.\n"
SAMPLES = {
    **dict.fromkeys(("koi8-r", "cp866", "cp1251", "iso8859-5", "utf-32-le"), RUSSIAN),
    **dict.fromkeys(("iso8859-2", "cp1250"), POLISH),
    **dict.fromkeys(("euc_jp", "cp932"), JAPANESE),
    **dict.fromkeys(("iso8859-7", "cp1253"), GREEK),
    "cp1257": "Vakar vakare ėjome prie upės pažiūrėti, kaip plaukioja gulbės ir žąsys.\n",
    "koi8-u": "Учора ввечері ми довго гуляли старим містом і їли її смачні пиріжки.\n",
    "gb18030": "昨天晚上我们在老城里散步，一边走一边谈论天气。\n",
    "big5": "昨天晚上我們在老城裡散步，一邊走一邊談論天氣。\n",
    "cp949": "어제 저녁에 우리는 오래된 도시를 걸으며 날씨 이야기를 했습니다.\n",
}
PLAIN = "a plain line\n"


def read(data, encoding=None):
    return "".join(Decoded(io.BytesIO(data), "a.txt", encoding))


@pytest.mark.parametrize("encoding", SAMPLES)
def test_code_pages(encoding):
    assert read(SAMPLES[encoding].encode(encoding)) == SAMPLES[encoding]


@pytest.mark.parametrize("lines", [3000, 30_000])
@pytest.mark.parametrize("encoding", ["koi8-r", "euc_jp", "iso8859-2", "cp866", "cp1257"])
def test_code_pages_after_much_ascii(encoding, lines):
    text = PLAIN * lines + SAMPLES[encoding] * 5
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["café", "it’s\n", "Müller\nSchröder\n", "señor\n", "“quoted”\n", "À bientôt\n"]
)
def test_short_western_files(text):
    assert read(text.encode("cp1252")) == text


def test_a_late_curly_quote_in_a_western_file():
    text = "un café très léger\n" * 20_000 + "c’est 5 €\n"
    assert read(text.encode("cp1252")) == text


def test_a_nul_does_not_decide_the_encoding():
    text = PLAIN * 50 + "\0" + PLAIN * 30_000 + RUSSIAN
    assert read(text.encode()) == text


@pytest.mark.parametrize("gap", [0, 30_000])
@pytest.mark.parametrize("text", ["one café\n", RUSSIAN, JAPANESE])
def test_utf8_with_a_stray_byte_is_refused(text, gap):
    stray, between = b"it\x92s\n", PLAIN.encode() * gap
    with pytest.raises(InputError, match=rf"line {gap + 2}:.*--encoding"):
        read(text.encode() + between + stray)
    with pytest.raises(InputError, match=r"line 1:.*--encoding"):
        read(stray + between + text.encode())


def test_a_given_encoding_is_believed():
    assert read(b"\xc3\xa9 \x92", "cp1252") == "Ã© ’"


def test_an_undecided_file_is_not_skipped_as_binary():
    Path("posts").mkdir()
    Path("posts/a.txt").write_bytes(b"\xe9")
    store = Store.create("s.duckdb")
    with pytest.raises(InputError, match=r"Cannot tell.*--encoding"):
        store.add_files("posts")
    store.add_files("posts", encoding="cp1252")
    assert texts(store) == ["é"]
