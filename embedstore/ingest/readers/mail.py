"""Mail and news: what the sender wrote, without attachments, quoted replies or a signature."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import IO

import numpy as np

from embedstore.errors import InputError
from embedstore.ingest.input import (
    BATCH_BYTES,
    MAX_DOCUMENT_BYTES,
    Documents,
    Source,
    UnreadableError,
    Whole,
)
from embedstore.ingest.readers.html import read_html
from embedstore.ingest.readers.json import as_json
from embedstore.numeric import arrays
from embedstore.text.decoding import decoded, read_block

MBOX_START = rb"From (?:\S* .*\d\d:\d\d.*|\S*) *\r?\n[!-9;-~]+:"

_NEXT_MESSAGE = re.compile(rb"\n(?=" + MBOX_START + rb")")
_ANSWERED = re.compile(
    r"^(?:-{2,} ?Original Message ?-{2,}|(?:From|Von|De|Van|Da) ?: .*\n"
    r"(?:Sent|Gesendet|Envoyé|Enviado(?: el)?|Verzonden|Inviato) ?: )",
    re.MULTILINE,
)
"""Outlook's copy of the message that is answered, which runs to the end."""
_SIGNATURE = re.compile(r"^-- $(?:\n++.{1,200}+){0,12}\s*\Z", re.MULTILINE)
"""A longer text after the mark is more likely the rest of the message."""
_QUOTED = re.compile(r"[ \t]*(?:\|?>|[A-Z]{1,3}>(?:[ >]|$))")
_INTRODUCES = re.compile(
    r"(?:\b(?:wrote|writes|a écrit|escribió|ha scritto)|\d.* (?:schrieb|schreef) .*) ?:\s*$"
)
_STARTS_INTRODUCTION = re.compile(r"(?:On|In article|In|Am|Le|El) .*[\d@]")
_QUOTED_HTML = (
    "blockquote[type=cite], .gmail_quote, .gmail_signature, .moz-cite-prefix, .moz-signature"
)
_ENCODED_WORDS = re.compile(r"(?:=\?[^? ]+\?[bqBQ]\?[^?]*\?=(?: (?==\?))?)+")
_REPLY_MARKS = re.compile(r"^(?:(?:re|fwd?|aw|wg|sv) ?: *)+", re.IGNORECASE)


def read_mail(data: bytes, name: str) -> Whole:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    # The modern policy would take five times as long.
    message = email.message_from_bytes(data if b"\n" in data else data.replace(b"\r", b"\n"))
    headers = {header.lower(): value for header, value in message.raw_items()}
    if data and not headers:
        raise UnreadableError(f"{name} does not start with mail's headers in ASCII. See --format.")
    subject, sender, date = (_header(headers.get(name, "")) for name in ("subject", "from", "date"))
    metadata = {"sender": sender} if sender else {}
    with suppress(ValueError, OverflowError):
        metadata["date"] = parsedate_to_datetime(date).isoformat()
    body = _own_words(_body(message))
    return Whole(f"{_REPLY_MARKS.sub('', subject)}\n\n{body}".strip(), metadata)


def read_mbox(stream: IO[bytes], source: Source) -> Iterator[Documents]:
    rest, first, is_finished = b"", 1, False
    while not is_finished:
        block = read_block(stream, source.name, max(BATCH_BYTES, len(rest)))
        is_finished, found = not block, _NEXT_MESSAGE.split(rest + block)
        rest = b"" if is_finished else found.pop()
        if len(rest) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{source.name}: a message is past the limit of {MAX_DOCUMENT_BYTES // 2**20} MB."
            )
        # A line that starts with From is saved with a mark, which is no quote.
        messages = [
            read_mail(each.replace(b"\n>From ", b"\nFrom "), source.name)
            for each in found
            if each.strip()
        ]
        if messages:
            texts = arrays.strings(each.text for each in messages)
            metadata = arrays.strings(as_json(each.metadata) for each in messages)
            yield Documents.of(
                source, np.arange(first, first + len(texts)), texts, metadata=metadata
            )
            first += len(texts)


def _header(value: str) -> str:
    def plain(words: re.Match[str]) -> str:
        try:
            parts = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(
            text if isinstance(text, str) else decoded(text, code) for text, code in parts
        )

    return _ENCODED_WORDS.sub(
        plain, " ".join(decoded(value.encode("ascii", "surrogateescape")).split())
    )


def _body(part: Message) -> str:
    kind, inner = part.get_content_type(), part.get_payload()
    if part.get_content_disposition() == "attachment" or kind.startswith("message/"):
        return ""
    if isinstance(inner, list):
        parts = [each for each in inner if isinstance(each, Message)]
        unnamed = [each for each in parts if not each.get_filename()]
        texts = filter(str.strip, map(_body, unnamed or parts))
        return next(texts, "") if kind == "multipart/alternative" else "\n\n".join(texts)
    if not (kind in ("text/plain", "text/html") or kind.startswith("multipart/")):
        return ""
    # Mail servers may pad lines with spaces, which the library does not take off.
    if encoding := str(part.get("content-transfer-encoding", "")).strip().lower():
        part.replace_header("content-transfer-encoding", encoding)
    if encoding == "quoted-printable" and isinstance(inner, str) and inner.isascii():
        part.set_payload(re.sub(r"=[ \t]+(\r?\n)", r"=\1", inner))
    data = part.get_payload(decode=True)
    text = decoded(data if isinstance(data, bytes) else b"", part.get_content_charset())
    return read_html(text, _QUOTED_HTML).text if kind == "text/html" else text


def _own_words(body: str) -> str:
    kept: list[str] = []
    for line in _ANSWERED.split(body.replace("\r\n", "\n"), 1)[0].split("\n"):
        if not _QUOTED.match(line):
            kept.append(line)
            continue
        while kept and not kept[-1].strip():
            kept.pop()
        if kept and _INTRODUCES.search(kept[-1][-200:]):  # "Ann wrote:", perhaps on two lines
            is_whole = _STARTS_INTRODUCTION.match(kept.pop())
            if kept and not is_whole and _STARTS_INTRODUCTION.match(kept[-1]):
                kept.pop()
        kept.append("")
    return _SIGNATURE.sub("", "\n".join(kept)).strip()
