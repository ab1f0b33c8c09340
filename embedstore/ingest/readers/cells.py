"""What a column of text really holds: HTML, lists that were saved as text, or text in pieces."""

import ast
import json
import re
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError
from embedstore.ingest.input import Documents
from embedstore.ingest.readers.html import read_html
from embedstore.ingest.readers.records import is_styled
from embedstore.numeric import arrays
from embedstore.text.values import as_text, token_lists

_TAGS = (
    "p|div|span|a|b|i|u|em|strong|li|ul|ol|table|tr|td|h[1-6]|font|code|pre|blockquote|html|body"
)
_MARKUP = rf"(?i)</(?:{_TAGS})>|<br ?/?>|<p>"
_OTHER_TAGS = """abbr address article aside big br button caption center cite col colgroup dd del dl
    details dt figcaption figure footer form head header hr img input ins kbd label link main mark
    meta nav q s section small strike sub summary sup tbody tfoot th thead tt wbr"""
_ENCLOSING = "script|style|title|iframe|svg|noscript|video|textarea"
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>"
_MERE_BRACKET = re.compile(
    rf"(?is)<(?!/?(?:{_TAGS}|{'|'.join(_OTHER_TAGS.split())}|\w+:\w+){_ATTRIBUTES}|/\w+>|!--|!doctype"
    rf"|({_ENCLOSING})\b.{{0,100000}}?</\1>)"
)
"""As in `a<b` or `<ann@example.org>`. A parser would drop the text after it."""
_SENTENCES = r"""\w \w.*[.!?]['"]\s*\]\s*$"""
_HTML_SHARE = 0.1
"""Of the first texts. Lower would take a few that quote markup for it, and drop their tags."""
_JUDGED_ROWS = 1000
_STRING = r"'(?:[^'\\]|\\.)*'|" r'"(?:[^"\\]|\\.)*"'
_VALUE = rf"{_STRING}|-?\d[\d.e+-]*|nan|None|null"
_ELEMENT = rf"(?:np\.\w+\((?:{_VALUE})\)|{_VALUE})"
_LIST = rf"^\s*\[\s*(?:{_ELEMENT}(?:[,\s]+(?:{_ELEMENT}|\.\.\.))*)?[,\s]*\]\s*$"
"""As Python, numpy and JSON write them."""
_ELEMENTS = re.compile(rf"np\.\w+\(|({_VALUE}|\.\.\.)")


def kind_of(texts: pa.ChunkedArray, html: bool | None) -> str:
    """`html`, `lists` or `text`, from a source's first rows."""
    judged = texts[:_JUDGED_ROWS]
    filled = pc.match_substring_regex(judged, r"\S")

    def count(marks: pa.ChunkedArray) -> int:
        return int(pc.sum(marks).as_py() or 0)

    if html or (
        html is None
        and count(pc.match_substring_regex(judged, _MARKUP)) > _HTML_SHARE * count(filled)
    ):
        return "html"
    lists, sentences = (
        count(pc.match_substring_regex(judged, each)) for each in (_LIST, _SENTENCES)
    )
    return "lists" if lists >= max(count(filled) / 2, 1) and sentences <= lists / 2 else "text"


def interpreted(documents: Documents, kind: str) -> Documents:
    table = documents.table
    texts = arrays.without_nulls(table["text"])
    if kind == "lists":
        lists = arrays.with_columns(table, text=_lists(texts, documents))
        return replace(documents, table=lists, are_baskets=True)
    texts = _changed(texts, pc.starts_with(texts, "["), _joined)
    if kind == "html":  # plain rows among the others keep their line ends
        texts = _changed(
            texts,
            pc.match_substring_regex(texts, r"</?[a-zA-Z!][^<]*>|&#?\w+;"),
            lambda text: read_html(_MERE_BRACKET.sub("&lt;", text)).text,
        )
    return replace(documents, table=arrays.with_columns(table, text=texts))


def _changed(
    texts: pa.ChunkedArray, chosen: pa.ChunkedArray, change: Callable[[str], str]
) -> pa.ChunkedArray:
    if not pc.any(chosen).as_py():
        return texts
    changed = arrays.strings(map(change, texts.filter(chosen).to_pylist()))
    return pa.chunked_array(
        [pc.replace_with_mask(arrays.whole(texts), arrays.whole(chosen), changed)]
    )


def _joined(text: str) -> str:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return text
    if not is_styled(value):
        return text
    return "".join(piece if isinstance(piece, str) else piece["text"] for piece in value)


def _lists(texts: pa.ChunkedArray, documents: Documents) -> pa.Array:
    lists = []
    fitting = pc.match_substring_regex(texts, rf"{_LIST}|^\s*$").to_pylist()
    for row, text, fits in zip(documents.table["row"], texts.to_pylist(), fitting, strict=True):
        elements = [each for each in _ELEMENTS.findall(text) if each]
        try:
            if not fits or "..." in elements:
                raise ValueError
            lists.append([_element(each) for each in elements])
        except (ValueError, SyntaxError) as error:
            raise InputError(
                f"{documents.source.name}, row {row}: the column holds lists, but {text[:40]!r} "
                "is not one, or was cut short when it was saved."
            ) from error
    return token_lists(lists)


def _element(written: str) -> str:
    if written in ("nan", "None", "null"):
        return ""
    if written[0] not in "'\"":
        return written if written.lstrip("-").isdigit() else as_text(float(written))
    if "\\" not in written:
        return written[1:-1]
    is_json = written[0] == '"' and not re.search(r"\\[xU']", written)
    return str(json.loads(written) if is_json else ast.literal_eval(written))
