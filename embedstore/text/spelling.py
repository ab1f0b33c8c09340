"""How a word is spelled in a store. The rules are written once, and run as SQL or in Python."""

import re
import unicodedata
from collections.abc import Iterable

from embedstore.settings import CountSettings
from embedstore.storage.statements import literal

_INVISIBLE = "\xad\u200c-\u200f\u2060\ufeff"
_SPACES = "\\x00\x1f\x85\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000"
# Patterns and replacements that RE2 and Python read alike. NUL must go before accents are
# composed, because SQL's nfc_normalize stops at it.
_CLEANING = ((f"[{_INVISIBLE}]", ""), (f"[{_SPACES}]", " "), ("’", "'"))
_FINAL_SIGMA = ("([ά-ώ])σ([^ά-ώ]|$)", r"\1ς\2")
"""SQL's lower() goes letter by letter, and has no rule for a Greek sigma at the end of a word."""


def normalize(words: Iterable[str], settings: CountSettings) -> list[str]:
    """For looking words up, where a query would cost a thousand times as much."""
    return [_normalized(word.encode(errors="replace").decode(), settings) for word in words]


def normalize_sql(text: str, settings: CountSettings) -> str:
    if not settings.items:
        for rule in _CLEANING:
            text = _replace_sql(text, *rule)
        text = f"nfc_normalize({text})"
    return text if settings.keep_case else lower_sql(text)


def lower_sql(text: str) -> str:
    return _replace_sql(f"lower({text})", *_FINAL_SIGMA)


def _normalized(word: str, settings: CountSettings) -> str:
    if not settings.items:
        for rule in _CLEANING:
            word = re.sub(*rule, word)
        word = unicodedata.normalize("NFC", word)
    if settings.keep_case:
        return word
    return re.sub(*_FINAL_SIGMA, "".join(letter.lower()[0] for letter in word))


def _replace_sql(text: str, pattern: str, replacement: str) -> str:
    return f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
