"""Short stretches of a document's own text around a word."""

import re
import unicodedata
from itertools import islice

_CHARACTERS = 90
"""Shown on each side of the match."""
_LETTER = r"[0-9A-Za-z\u00c0-\u052f]"
"""Of alphabets that put spaces between words."""


def passage(text: str, word: str, occurrence: int = 0) -> str:
    """The text around a word's nth occurrence.

    Tokens do not record where they stood, so the word is looked for again. If that fails, as
    under an unusual pattern, an earlier occurrence or the start of the text is shown.
    """
    text = unicodedata.normalize("NFC", text)
    spelled = r"\W+".join(re.escape(part).replace("'", "['’]") for part in word.split(" "))
    pattern = rf"{spelled}(?<!{_LETTER}.{{{len(word)}}})(?!['’]?{_LETTER})"
    matches = list(islice(re.finditer(pattern, text, re.IGNORECASE | re.DOTALL), occurrence + 1))
    start, stop = matches[-1].span() if matches else (0, _CHARACTERS)
    before, after = text[max(start - _CHARACTERS, 0) : start], text[stop : stop + _CHARACTERS]
    if start > _CHARACTERS:
        before = "…" + re.sub(r"^\S{0,20}\s+", "", before)
    if stop + _CHARACTERS < len(text):
        after = re.sub(r"\s+\S{0,20}$", "", after) + "…"
    return " ".join((before + text[start:stop] + after).split())
