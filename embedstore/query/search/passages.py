"""Short stretches of a document's own text around a word.

Tokens do not record where they stood, so words are looked for again. If that fails, as under an
unusual pattern, an earlier occurrence or the start of the text is shown.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from embedstore.settings import CountSettings
from embedstore.text.spelling import normalize

Span = tuple[int, int]

_CHARACTERS = 90
"""Shown on each side of a word."""
_BEFORE, _AFTER = 50, 190
"""Shown around the start of a hit's best stretch."""
_SPACED = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uf900-\ufaff\uff66-\uff9f]"
"""A letter or digit of an alphabet that puts spaces between words."""
_INSIDE_WORD = re.compile(
    rf"(?<={_SPACED})'?{_SPACED}|(?<={_SPACED}'){_SPACED}"
    r"|[\u0900-\u0903\u093a-\u094f]|(?<=[\u093a-\u094f])\w"  # Devanagari's vowels are no letters
).match
_GAP = re.compile(r"\W*").match


def passage(text: str, word: str, occurrence: int = 0) -> str:
    """The text around a word's nth occurrence."""
    text, span = _located(text, word, occurrence)
    start, stop = span or (0, _CHARACTERS)
    return _cut(text, start - _CHARACTERS, stop + _CHARACTERS)


def snippet(text: str, word: str, occurrence: int) -> str:
    """The text from just before a word's nth occurrence."""
    text, span = _located(text, word, occurrence)
    start, _ = span or (0, 0)
    start = max(min(start - _BEFORE, len(text) - _BEFORE - _AFTER), 0)
    return _cut(text, start, start + _BEFORE + _AFTER)


def marks(text: str, words: Iterable[str], joining: Collection[str]) -> list[Span]:
    """Where the words stand. Those with only spaces and `joining` words between share one span."""
    plain = _plain(text)
    merged: list[Span] = []
    for start, stop in sorted(span for word in words for span in _spans(plain, word)):
        if merged and all(word in joining for word in plain[merged[-1][1] : start].split()):
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged


def _located(text: str, word: str, occurrence: int) -> tuple[str, Span | None]:
    """The text keeps its own spelling, unless that hides the word, as ligatures and vowels can."""
    text = unicodedata.normalize("NFC", text)
    if (span := _find(text, word, occurrence)) or not word:
        return text, span
    [text] = normalize([text], CountSettings(keep_case=True))
    return text, _find(text, word, occurrence)


def _find(text: str, word: str, occurrence: int) -> Span | None:
    found = list(islice(_spans(_plain(text), word), occurrence + 1))
    return found[-1] if found else None


def _plain(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "i").replace("ı", "i").replace("’", "'").lower()


def _spans(plain: str, word: str) -> Iterator[Span]:
    """A regular expression for each word would take longer to compile than a search takes."""
    first, *rest = _plain(word).split(" ")
    start = plain.find(first) if first else -1
    while start >= 0:
        stop = start + len(first)
        for part in rest:  # of a phrase
            stop = _GAP(plain, stop).end()  # type: ignore[union-attr]
            if not plain.startswith(part, stop):
                break
            stop += len(part)
        else:
            if not (_INSIDE_WORD(plain, start) or _INSIDE_WORD(plain, stop)):
                yield start, stop
        start = plain.find(first, start + 1)


def _cut(text: str, start: int, stop: int) -> str:
    """On one line, and without the halves of words at its ends."""
    words = text[max(start, 0) : stop].split()
    if start > 0 and words:
        is_half = len(words) > 1 and len(words[0]) <= 20 and not text[start - 1].isspace()
        words[: 1 + is_half] = ["…" + words[is_half]]
    if stop < len(text) and words:
        is_half = len(words) > 1 and len(words[-1]) <= 20 and not text[stop].isspace()
        words[-1 - is_half :] = [words[-1 - is_half] + "…"]
    return " ".join(words)
