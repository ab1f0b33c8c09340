"""The SQL of the tokeniser, put together from a store's settings."""

import re

from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_TOKEN_LENGTH
from embedstore.storage.statements import literal, statement

_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\P{{L}}\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ーｰﾞﾟ{_UNSPACED}]"
_WORDS = "|".join(
    [
        rf"(?:{_LETTER}|\pN)(?:'?(?:{_LETTER}|\pN)|\pM)*",
        r"[\p{Katakana}ーｰﾞﾟ]+",
        r"\p{Hiragana}[\p{Hiragana}ー]*",
        r"[เ-ไເ-ໄ]?\pL[\pMะาำๅະາຳ]*",  # one Han character, or a letter with its vowels and marks
    ]
)
_WHITESPACE = r"[^\s\x00\x0B\x1F\x{85}\pZ]+"
_ICU_MESSAGE = (
    "This store uses the icu tokenizer, which SQL cannot run. Use Store.tokenize in Python."
)


def tokenizer_macros(settings: CountSettings) -> str:
    """Statements that create `tokenize`, `_store.split` and `_store.normalize`.

    The settings' stop words and phrases must be normalised already.
    """
    tokens = "_store.split(text)"
    if settings.phrases:
        longest_first = sorted(settings.phrases, key=len, reverse=True)
        choices = [r"\x1F".join(map(re.escape, phrase.split(" "))) for phrase in longest_first]
        flags = "i" if settings.lists_ignore_case else ""
        pattern = literal(rf"(?{flags}:{'|'.join(choices)}|[^\x1F]+)\x1F")
        tokens = statement("text/phrases", tokens=tokens, pattern=pattern)
    if settings.stopwords:
        stopwords = ", ".join(map(literal, settings.stopwords))
        listed = _lowered("token") if settings.lists_ignore_case else "token"
        tokens = f"list_filter({tokens}, lambda token: NOT list_contains([{stopwords}], {listed}))"
    return statement(
        "text/macros", normalized=_normalized(settings), split=_split(settings), tokens=tokens
    )


def _normalized(settings: CountSettings) -> str:
    text = "text::VARCHAR" if settings.items else statement("text/normalize")
    return text if settings.keep_case else _lowered(text)


def _lowered(text: str) -> str:
    # lower() has no rule for a Greek sigma at the end of a word.
    return rf"regexp_replace(lower({text}), '([ά-ώ])σ([^ά-ώ]|$)', '\1ς\2', 'g')"


def _split(settings: CountSettings) -> str:
    if settings.tokenizer == "icu":
        return f"string_split(error({literal(_ICU_MESSAGE)} || left(text, 0))::VARCHAR, ' ')"
    pattern = settings.pattern or (_WORDS if settings.tokenizer == "words" else _WHITESPACE)
    flags = "i" if settings.pattern and not settings.keep_case else "c"
    matches = f"regexp_extract_all(_store.normalize(text), {literal(pattern)}, 0, '{flags}')"
    fits = "token <> ''" if settings.items else f"length(token) BETWEEN 1 AND {MAX_TOKEN_LENGTH}"
    return f"list_filter({matches}, lambda token: {fits})"
