"""Word's .docx: the body with its tables and text boxes, and then the notes."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from embedstore.ingest.input import MAX_DOCUMENT_BYTES, UnreadableError, Whole

_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_CHARACTERS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr")
"""Tracked deletions, the second copy of a text box, and tab stops."""


def read_word(data: bytes, name: str) -> Whole:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as file:
            parts = [_PARTS[0], *(part for part in _PARTS[1:] if part in file.namelist())]
            if sum(file.getinfo(part).file_size for part in parts) > MAX_DOCUMENT_BYTES:
                raise UnreadableError(
                    f"{name} unpacks past the limit of {MAX_DOCUMENT_BYTES // 2**20} MB."
                )
            roots = [ElementTree.fromstring(file.read(part)) for part in parts]
            return Whole("".join(text for root in roots for text in _texts(root)).strip())
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ElementTree.ParseError,
        RuntimeError,
    ) as error:
        raise UnreadableError(f"{name} is damaged, locked or not a .docx file: {error}.") from error


def _texts(element: ElementTree.Element) -> Iterator[str]:
    tag = element.tag.rpartition("}")[2]
    if tag not in _UNSEEN:
        if tag == "t":
            yield element.text or ""
        elif tag == "txbxContent":  # a text box, which stands within another paragraph
            yield "\n"
        for child in element:
            yield from _texts(child)
        yield _CHARACTERS.get(tag, "")
