"""The text layer of a PDF."""

import threading

from embedstore.errors import EmbedstoreError, require
from embedstore.ingest.input import NoTextLayerError, UnreadableError, Whole

_one_at_a_time = threading.Lock()
"""PDFium must not be called by two threads."""


def read_pdf(data: bytes, name: str) -> Whole:
    try:
        pdfium = require("pypdfium2", packages="pypdfium2", purpose="Reading PDF files")
    except EmbedstoreError as error:
        raise UnreadableError(f"{name}: {error} (the extra called documents).") from error
    try:
        with _one_at_a_time, pdfium.PdfDocument(data) as document:
            pages = [page.get_textpage().get_text_range() for page in document]
    except pdfium.PdfiumError as error:
        raise UnreadableError(f"{name} is damaged, locked or not a PDF. {error}") from error
    # PDFium puts a mark in place of a hyphen and the line end after it.
    text = "\n\n".join(pages).replace("\r\n", "\n").replace("\ufffe", "-\n").replace("\x02", "-\n")
    if not text.strip():
        raise NoTextLayerError(f"{name} has no text layer. Run it through OCR first.")
    return Whole(text)
