"""Make a user's token pattern mean what it does in Python: RE2's own classes are ASCII."""

import re

from embedstore.errors import UsageError

# Each as it is written between square brackets, where a class cannot be negated.
_CLASSES = {
    r"\w": r"\pL\pM\pN\p{Pc}",
    r"\W": r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\pC",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
}
_ESCAPE = r"\\Q.*?(?:\\E|$)|\\."
_BRACKETS = r"\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]"
_WHOLE_WORDS = re.compile(r"\\b((?:\\w)+(?:\+|\{\d+,\}))\\b")


def for_all_alphabets(pattern: str) -> str:
    r"""Spell out `\w` and `\d`. RE2 has nothing to spell `\b` with."""
    pattern = pattern.removeprefix("(?u)")
    if whole_words := _WHOLE_WORDS.fullmatch(pattern):  # a greedy run ends at a boundary anyway
        pattern = whole_words[1]

    def spelled_out(match: re.Match[str]) -> str:
        piece = match[0]
        if piece in (r"\b", r"\B"):
            raise UsageError(
                rf"The pattern's {piece} knows only ASCII letters, and would cut café at the é. "
                r"Leave it out: \w+ alone takes whole words."
            )
        if piece in _CLASSES:
            return f"[{_CLASSES[piece]}]"
        if piece.startswith("["):
            return re.sub(r"\\.", lambda escape: _CLASSES.get(escape[0], escape[0]), piece)
        return piece

    return re.sub(f"{_ESCAPE}|{_BRACKETS}", spelled_out, pattern, flags=re.DOTALL)
