"""Turn a user's options into settings whose lists are spelled as tokens will be."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError, QueryError, UsageError
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.settings.counting import MAX_BOILERPLATE, MAX_PHRASES, RULES, CountSettings
from embedstore.text.decoding import read_lines
from embedstore.text.patterns import for_all_alphabets
from embedstore.text.stopwords import ENGLISH
from embedstore.text.tokenizer import Tokenizer


def count_settings(old: CountSettings, resources: Resources, **options: Any) -> CountSettings:
    """This also makes sure that the tokeniser runs."""
    if options.get("pattern"):
        options["pattern"] = for_all_alphabets(options["pattern"])
    if options.get("stopwords") is not None:
        options["stopwords"] = _read_stopwords(options["stopwords"])
    if (phrases := options.get("phrases")) is not None:
        options["phrases"] = (phrases,) if isinstance(phrases, str) else tuple(set(phrases))
    if (lines := options.get("boilerplate")) is not None:
        options["boilerplate"] = _boilerplate(lines)
    if (patterns := options.get("boilerplate_patterns")) is not None:
        options["boilerplate_patterns"] = _line_patterns(patterns)
    settings = replace(old.changed(**options), rules=RULES)
    if len(settings.phrases) > MAX_PHRASES:
        raise UsageError(f"A store takes {MAX_PHRASES:,} phrases, not {len(settings.phrases):,}.")
    plain = Tokenizer(settings).for_lists()
    try:
        token_lists = plain.tokenize(["test", *settings.phrases], resources).to_lists()[1:]
    except QueryError as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"The pattern {settings.pattern} is not valid RE2. {cause}") from error
    for phrase, tokens in zip(settings.phrases, token_lists, strict=True):
        if len(tokens) < 2:
            raise UsageError(f"{phrase!r} is not a phrase: it must have two tokens or more.")
    return replace(
        settings,
        stopwords=tuple(sorted(set(plain.normalize(settings.stopwords)))),
        phrases=tuple(sorted({" ".join(tokens) for tokens in token_lists})),
    )


def _boilerplate(given: str | Iterable[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else "\n".join(given)
    lines = {line.strip(" \t\r") for line in text.split("\n")} - {""}
    if len(lines) > MAX_BOILERPLATE:
        raise UsageError(f"A store leaves out {MAX_BOILERPLATE:,} lines, not {len(lines):,}.")
    return tuple(sorted(lines))


def _line_patterns(given: str | Iterable[str]) -> tuple[str, ...]:
    patterns = sorted({given} if isinstance(given, str) else set(given))
    for pattern in patterns:
        try:
            is_too_wide = (
                pc.match_substring_regex(arrays.strings(["", "a"]), pattern).true_count == 2
            )
        except pa.ArrowInvalid as error:
            raise UsageError(f"The pattern {pattern} is not valid RE2. {error}") from error
        if is_too_wide:
            raise UsageError(f"The pattern {pattern!r} would match every line.")
    return tuple(patterns)


def _read_stopwords(source: str | os.PathLike[str] | Iterable[str]) -> tuple[str, ...]:
    if not isinstance(source, str | os.PathLike):
        return tuple(map(str, source))
    if source in ("english", "none"):
        return ENGLISH if source == "english" else ()
    if not Path(source).is_file():
        raise InputError(f"Stop words must be english, none or a file; {source} is not a file.")
    return tuple(read_lines(source))
