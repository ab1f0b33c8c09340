"""Which format a file has: by its extension, or else by how it starts."""

import os
import re
from pathlib import PurePath

from embedstore.ingest.readers.mail import MBOX_START
from embedstore.text.decoding import COMPRESSIONS

DATABASES = (".duckdb", ".ddb", ".db", ".wal")
ARCHIVES = (".tar", ".tgz", ".tbz2", ".txz", ".zip")
# Skipped in a folder unread. Other binary files are known by their contents. Python's own table of
# media types would not do: it differs between versions.
NOT_PROSE = """
    .png .jpg .jpeg .gif .bmp .ico .tif .tiff .webp .heic .avif .svg .pbm .pgm .ppm .xbm .xpm
    .mp3 .wav .aac .opus .m3u .m3u8 .mp4 .mov .avi .mpeg .mpg .webm
    .ps .eps .ai .doc .dot .ppt .pps .dvi .h5 .nc .msf
    .css .js .mjs .sh .csh .tcl .wasm .webmanifest .xsl .rdf .wsdl .nt .nq .trig
    .bin .exe .dll .so .o .a .obj .pyc .pyo .p12 .pfx
""".split()  # noqa: SIM905

_EXTENSIONS = {
    "json": ".json .jsonl .ndjson",
    "excel": ".xlsx .xlsm .xlsb .xls .ods",
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "parquet": ".parquet .pq",
    "arrow": ".arrow .arrows .feather .ipc",
    "html": ".html .htm .xhtml",
    "mail": ".eml .mbox .mbx",
    "subtitles": ".srt .vtt .ass .ssa",
    "pdf": ".pdf",
    "word": ".docx .docm",
}
_BY_EXTENSION = {each: kind for kind, listed in _EXTENSIONS.items() for each in listed.split()}
_PLAIN = (".txt", ".text", ".md", ".rst", ".log")
_RECORD_OF_TEXT = rb'\{(?=")[^\n]*"(?:text|body|content)" ?: ?"'
_SOME_HEADERS = rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)*?"
_MESSAGE = rb"(?i:(?=" + _SOME_HEADERS + rb"From:.*@)" + _SOME_HEADERS + rb"(?:Subject|Date):)"
"""Headers that have a sender's address, and a subject or a date."""
_STARTS = {
    "json": rb'\s*(?:\[\s*\{\s*"[^"\n]*"\s*:|\{ *"[^"\n]*" *:(?:.*\}\s*\n|.*\Z))',
    "html": rb"(?i)\s*(?:<\?xml[^>]*>\s*)?(?:<!doctype html|<html)",
    "mail": MBOX_START + b"|" + _MESSAGE,
    "pdf": rb"%PDF-\d",
    "parquet": rb"PAR1\x15",
    "subtitles": rb"WEBVTT\s",
}


def format_of(path: PurePath, start: bytes) -> str:
    start = start.removeprefix(b"\xef\xbb\xbf")
    if extension(path) in _BY_EXTENSION:
        return _BY_EXTENSION[extension(path)]
    if extension(path) in _PLAIN:  # which is believed, unless it starts with a record of text
        return "json" if re.match(_RECORD_OF_TEXT, start) else "text"
    return next((kind for kind, pattern in _STARTS.items() if re.match(pattern, start)), "text")


def extension(path: PurePath) -> str:
    """In lower case, and without that of a compression."""
    stem, suffix = os.path.splitext(path.name.lower())  # noqa: PTH122 - pathlib is too slow here
    return os.path.splitext(stem)[1] if suffix in COMPRESSIONS else suffix  # noqa: PTH122
