"""SQL for what is taken out of a text, or mended in it, before it is cut into tokens."""

from functools import lru_cache
from html.entities import name2codepoint

from embedstore.settings import CountSettings
from embedstore.storage.statements import literal, statement

_IN_LINK = r"[!#-'*-;=?-{}~À-ԯ]"
_LINK_START = r"(?i:https?://|ftp://|\bwww\.)|\b(?:[a-z0-9.-]+\.(?:com|org)|t\.co|bit\.ly)/"
_BASE64 = "[A-Za-z0-9+/]"
_UUENCODED = r"M[ -`]{60,62}\r?\n"
_UNWANTED = "|".join(
    [
        # Hashes and words with slashes between are no base64. The replacement puts them back.
        r"([0-9a-f]{60,100}\b|/?(?:[A-Z]?[a-z]{2,}[0-9]*/){4,})",
        rf"(?:{_LINK_START})(?:{_IN_LINK}|\({_IN_LINK}*\))+",
        r"\x1B\[[0-9;?]*[@-~]",  # a terminal's colours
        rf"{_BASE64}{{60,}}=*(?m:\r?\n(?:{_BASE64}{{20,}}=*|{_BASE64}+=+)\r?$)*",
        rf"(?m:^){_UUENCODED}(?:{_UUENCODED})+",
    ]
)
_SMALL_LETTER = "[a-zß-ɏά-ώа-џ]"
_LINE_END = r"[-‐\xAD] *\r?\n"
_BROKEN_WORD = rf"({_SMALL_LETTER}){_LINE_END}[ \t]*({_SMALL_LETTER})"
SIGNS = rf"&#?\w+;|://|(?i:www)\.|\.\w\w\w?/|\x1B|{_BASE64}{{60}}|{_UUENCODED}|{_LINE_END}"
"""One quick pass for these spares most texts all the others."""


@lru_cache(maxsize=8)
def cleaning_sql(settings: CountSettings) -> str | None:
    """An expression of `text`, or None if nothing is done to it.

    Those who cut at spaces or by a pattern of their own get their markup as it is.
    """
    has_markup = settings.rules > 1 and settings.tokenizer != "whitespace" and not settings.pattern
    lines = None
    if settings.boilerplate or settings.boilerplate_patterns:
        test = is_boilerplate("line", settings)
        kept = f"list_filter(string_split(text, chr(10)), lambda line: NOT ({test}))"
        lines = f"coalesce(array_to_string({kept}, chr(10)), left(text, 0))"
    if not has_markup or settings.items:
        return lines
    if lines is None:
        return _without_markup("text")
    return f"list_transform([{lines}], lambda kept: {_without_markup('kept')})[1]"


def trimmed(line: str) -> str:
    return f"trim({line}, ' ' || chr(9) || chr(13))"


def is_boilerplate(line: str, settings: CountSettings) -> str:
    tests = [
        f"regexp_matches({trimmed(line)}, {literal(each)})"
        for each in settings.boilerplate_patterns
    ]
    if settings.boilerplate:  # a cast to an ENUM is the only hash look-up that a lambda can do
        listed = ", ".join(map(literal, settings.boilerplate))
        tests.append(f"try_cast({trimmed(line)} AS ENUM({listed})) IS NOT NULL")
    return " OR ".join(tests) or "false"


def _without_markup(text: str) -> str:
    entities = {name: chr(code) for name, code in name2codepoint.items()} | {"apos": "'"}
    # Pages from Windows give its code page's numbers.
    entities |= {f"#{code}": bytes([code]).decode("cp1252", "replace") for code in range(128, 160)}
    return statement(
        "text/markup",
        text=text,
        signs=literal(SIGNS),
        entities=literal("".join(f"&{name};{letter}" for name, letter in entities.items())),
        unwanted=literal(_UNWANTED),
        broken_word=literal(_BROKEN_WORD),
    )
