"""The SQL of the tokeniser, put together from a store's settings."""

import re
from functools import lru_cache

from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_TOKEN_LENGTH
from embedstore.storage.statements import literal, private, statement
from embedstore.text.cleaning import cleaning_sql
from embedstore.text.spelling import EMOJI, lower_sql, normalize_sql

CLEAN, SPLIT, NORMALIZE = (private(f"{name}(text)") for name in ("clean", "split", "normalize"))

_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\P{{L}}\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ーｰﾞﾟ{_UNSPACED}]"
_UNSPACED_WORDS = [
    r"[\p{Katakana}ーｰﾞﾟ]+",
    r"\p{Hiragana}[\p{Hiragana}ー]*",
    r"[เ-ไເ-ໄ]?\pL[\pMะาำๅະາຳ]*",  # one Han character, or a letter with its vowels and marks
]
# Two digits or two Hebrew letters may have a mark between, as in 3.11 and צה"ל.
_UNIT = rf'(?:\p{{Nd}}(?:[.,]\p{{Nd}})+|[א-ת](?:"[א-ת])+|{_LETTER}|\pN)'
_EMOJI = rf"[{EMOJI}][🏻-🏿\x{{E0020}}-\x{{E007F}}]*"
_WORDS = {
    1: [rf"(?:{_LETTER}|\pN)(?:'?(?:{_LETTER}|\pN)|\pM)*", *_UNSPACED_WORDS],
    2: [
        rf"{_UNIT}(?:(?:'|_+)?{_UNIT}|\pM)*",
        *_UNSPACED_WORDS,
        rf"[🇦-🇿]{{2}}|[#*]\x{{20E3}}|{_EMOJI}(?:\x{{200D}}{_EMOJI})*",
    ],
}
"""What a token is, by the edition of the rules."""
_WHITESPACE = r"[^\s\x00\x0B\x1F\x{85}\pZ]+"
_ICU_MESSAGE = (
    "This store uses the icu tokenizer, which SQL cannot run. Use Store.tokenize in Python."
)


@lru_cache(maxsize=8)
def tokenizer_macros(settings: CountSettings) -> str:
    """Statements that create `tokenize`, and the private `clean`, `split` and `normalize`.

    The settings' stop words and phrases must be normalised already.
    """
    tokens, cleaned = SPLIT, cleaning_sql(settings)
    if cleaned:  # a macro's argument is evaluated at each mention, and a lambda's only once
        clean, split = private("clean(text::VARCHAR)"), private("split(cleaned)")
        tokens = f"list_transform([{clean}], lambda cleaned: {split})[1]"
    if settings.phrases:
        longest_first = sorted(settings.phrases, key=len, reverse=True)
        choices = [r"\x1F".join(map(re.escape, phrase.split(" "))) for phrase in longest_first]
        flags = "i" if settings.lists_ignore_case else ""
        pattern = literal(rf"(?{flags}:{'|'.join(choices)}|[^\x1F]+)\x1F")
        tokens = statement("text/phrases", tokens=tokens, pattern=pattern)
    if settings.stopwords:
        stopwords = ", ".join(map(literal, settings.stopwords))
        listed = lower_sql("token", settings) if settings.lists_ignore_case else "token"
        tokens = f"list_filter({tokens}, lambda token: NOT list_contains([{stopwords}], {listed}))"
    return statement(
        "text/macros",
        normalized=normalize_sql("text::VARCHAR", settings),
        cleaned=cleaned or "text",
        split=_split(settings),
        tokens=tokens,
    )


def _split(settings: CountSettings) -> str:
    if settings.tokenizer == "icu":
        return f"string_split(error({literal(_ICU_MESSAGE)} || left(text, 0))::VARCHAR, ' ')"
    words = "|".join(_WORDS[settings.rules])
    pattern = settings.pattern or (words if settings.tokenizer == "words" else _WHITESPACE)
    flags = "i" if settings.pattern and not settings.keep_case else "c"
    fits = "token <> ''" if settings.items else f"length(token) BETWEEN 1 AND {MAX_TOKEN_LENGTH}"
    return statement("text/split", pattern=literal(pattern), flags=literal(flags), fits=fits)
