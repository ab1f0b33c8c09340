"""How a word is spelled in a store. The rules are written once, and run as SQL or in Python."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from embedstore.settings import CountSettings
from embedstore.storage.statements import literal

Rule = tuple[str, str]
"""A pattern and its replacement, which RE2 and Python read alike."""

EMOJI = "\u203c\u2049\u231a\u231b\u23e9-\u23fa\u2600-\u27bf\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55"
EMOJI += "\U0001f000-\U0001faff"

_CONTROLS = "\\x00\x1f"
_SPACES = (f"[{_CONTROLS}\x85\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000]", " ")
_POINTS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
_POINTS += "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4]"
"""Hebrew's and Arabic's vowel marks, and the tatweel."""
_OTHER_FORMS = (
    (0x132, 0x133),
    (0xFB00, 0xFBE9),
    (0xFBFC, 0xFBFF),
    (0xFDF2, 0xFDF2),
    (0xFE70, 0xFEFC),
    (0xFF01, 0xFF0B),
    (0xFF0D, 0xFF9F),  # not the comma, which stands between numbers and never within one
)
"""Ligatures, presentation forms and width forms. NFKC as a whole would also turn m² into m2."""
_FINAL_SIGMA = ("([ά-ώ])σ([^ά-ώ]|$)", r"\1ς\2")
"""SQL's lower() goes letter by letter, and has no rule for a Greek sigma at the end of a word."""
_DOTLESS = ("tr", "az")


@dataclass(frozen=True)
class _Rules:
    """In the order of their use. NUL must go before accents are composed: SQL stops at it."""

    cleaning: tuple[Rule, ...]
    folds: Mapping[str, str] = field(default_factory=dict)
    after_composing: tuple[Rule, ...] = ()


@cache
def _rules(edition: int) -> _Rules:
    if edition == 1:
        return _Rules((("[\xad\u200c-\u200f\u2060\ufeff]", ""), _SPACES, ("’", "'")))
    forms = (chr(code) for first, last in _OTHER_FORMS for code in range(first, last + 1))
    folds = {
        form: re.sub(_POINTS, "", unicodedata.normalize("NFKC", form)).strip() for form in forms
    }
    cleaning = (
        ("[\xad\u200c\u200e\u200f\u2060\ufe0e\ufe0f\ufeff]", ""),
        (f"\u200d+([^{EMOJI}\u200d]|$)", r"\1"),  # it stays where it joins emoji
        _SPACES,
        ("[’׳]", "'"),
    )
    folds = {form: plain for form, plain in folds.items() if plain != form} | {"״": '"'}
    return _Rules(cleaning, folds, ((_POINTS, ""),))


def normalize(words: Iterable[str], settings: CountSettings) -> list[str]:
    """For looking words up, where a query would cost a thousand times as much."""
    return [_normalized(word.encode(errors="replace").decode(), settings) for word in words]


def normalize_sql(text: str, settings: CountSettings) -> str:
    """`text` is evaluated several times, so it should be a mere name."""
    if not settings.items:
        rules = _rules(settings.rules)
        spelled = _replace_sql(_fold_sql(text, rules.folds), rules.cleaning)
        spelled = _replace_sql(f"nfc_normalize({spelled})", rules.after_composing)
        ascii_only = _replace_sql(text, [(f"[{_CONTROLS}]", " ")])
        text = f"CASE WHEN strlen({text}) = length({text}) THEN {ascii_only} ELSE {spelled} END"
    return text if settings.keep_case else lower_sql(text, settings)


def lower_sql(text: str, settings: CountSettings) -> str:
    if settings.language in _DOTLESS:
        text = f"replace({text}, 'I', 'ı')"
    return _replace_sql(f"lower({text})", [_FINAL_SIGMA])


def _normalized(word: str, settings: CountSettings) -> str:
    if not settings.items:
        rules = _rules(settings.rules)
        if not word.isascii():
            word = "".join(rules.folds.get(letter, letter) for letter in word)
        word = unicodedata.normalize("NFC", _replace(word, rules.cleaning))
        word = _replace(word, rules.after_composing)
    if settings.keep_case:
        return word
    if settings.language in _DOTLESS:
        word = word.replace("I", "ı")
    return re.sub(*_FINAL_SIGMA, "".join(map(_lower, word)))


@cache
def _lower(letter: str) -> str:
    """DuckDB's Unicode may be older than Python's, so it is asked about recent capitals."""
    lower = letter.lower()[0]
    if lower == letter or "Cn" not in map(unicodedata.ucd_3_2_0.category, letter + lower):
        return lower
    from embedstore.numeric import arrays
    from embedstore.storage.scratch import select

    batch = arrays.table(letter=arrays.strings([letter]))
    return str(select("SELECT lower(letter) FROM batch", batch)[0][0])


def _replace(text: str, rules: Iterable[Rule]) -> str:
    for rule in rules:
        text = re.sub(*rule, text)
    return text


def _replace_sql(text: str, rules: Iterable[Rule]) -> str:
    for pattern, replacement in rules:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
    return text


def _fold_sql(text: str, folds: Mapping[str, str]) -> str:
    """translate() is slow, takes single letters, and deletes those without a counterpart."""
    if not folds:
        return text
    single = sorted((form for form in folds if len(folds[form]) < 2), key=lambda f: not folds[f])
    plain = "".join(folds[form] for form in single)
    folded = f"translate({text}, {literal(''.join(single))}, {literal(plain)})"
    for form in sorted(folds.keys() - set(single)):
        folded = f"replace({folded}, {literal(form)}, {literal(folds[form])})"
    any_form = literal(f"[{''.join(folds)}]")
    return f"CASE WHEN regexp_matches({text}, {any_form}) THEN {folded} ELSE {text} END"
