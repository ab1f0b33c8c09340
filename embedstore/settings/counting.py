"""The settings that shape a store's counts."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, TypedDict, Unpack

from embedstore.errors import InputError, UsageError
from embedstore.settings.base import Settings, check_choice, check_range
from embedstore.text.decoding import read_lines
from embedstore.text.patterns import for_all_alphabets
from embedstore.text.stopwords import ENGLISH

WEIGHTINGS = ("harmonic", "ramp", "flat")
TOKENIZERS = ("words", "whitespace", "icu")
DEFAULT_WINDOW = 5
MAX_WINDOW = 100
MAX_PHRASES = 20_000
MAX_BASKET = 10_000
"""Distinct tokens in one basket. At this size it holds 50 million pairs."""
MAX_TOKEN_LENGTH = 100
"""Characters in a word. Longer runs in text, such as base64, are left out."""
MAX_ITEM_LENGTH = 1000
"""Characters in a token that is taken as given."""

_LISTS = ("stopwords", "phrases")
_MAX_EXACT_DISTANCE = 22
_BASKET_SCALE = 720_720 * 2**12


class CountOptions(TypedDict, total=False):
    """The keywords of `Store.create` and `Store.rebuild`. None leaves a setting as it is."""

    window: int | Literal["document"] | None
    left: int | None
    right: int | None
    weighting: str | None
    items: bool | None
    tokenizer: str | None
    pattern: str | None
    keep_case: bool | None
    stopwords: str | os.PathLike[str] | Iterable[str] | None
    phrases: Iterable[str] | None


@dataclass(frozen=True)
class CountSettings(Settings):
    """How documents become tokens, and tokens become weighted pairs."""

    left: int = DEFAULT_WINDOW
    right: int = DEFAULT_WINDOW
    baskets: bool = False
    """Whether the window is the whole document, taken as a set. `left` and `right` are then 0."""
    weighting: str = "harmonic"
    items: bool = False
    tokenizer: str = "words"
    pattern: str = ""
    """An RE2 expression that matches one token. It takes the place of `tokenizer`."""
    keep_case: bool = False
    stopwords: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    lists_ignore_case: bool = False
    """Whether stop words and phrases match in any case although case is kept. They do if they come
    from a time when it was not, since they were lower-cased then."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("left", self.left, 0, MAX_WINDOW)
        check_range("right", self.right, 0, MAX_WINDOW)
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_choice("tokenizer", self.tokenizer, TOKENIZERS)
        if not (self.baskets or self.left or self.right):
            raise UsageError("The window is empty: left or right must be at least 1.")
        if self.pattern and self.tokenizer == "icu":
            raise UsageError("Give either a pattern or the icu tokenizer, not both.")
        if self.items and self.phrases:
            raise UsageError("Items are stored exactly as given, so they cannot form phrases.")

    def changed(self, **options: Unpack[CountOptions]) -> Self:
        """Apply a user's options. Items default to verbatim tokens in baskets."""
        if unknown := options.keys() - CountOptions.__annotations__.keys():
            raise UsageError(f"Unknown setting: {', '.join(sorted(unknown))}.")
        given = {name: value for name, value in options.items() if value is not None}
        if given.get("items") and not self.items:
            ordered = {"window", "left", "right"} & given.keys()
            defaults = {} if ordered else {"window": "document"}
            given = {"tokenizer": "whitespace", "keep_case": True, **defaults, **given}
        window = given.pop("window", None)
        sided = "left" in given or "right" in given
        if window == "document":
            if sided:
                raise UsageError("A window over the whole document has no left or right.")
            given |= {"baskets": True, "left": 0, "right": 0}
        elif window is not None or (sided and self.baskets):
            window = DEFAULT_WINDOW if window is None else window
            check_range("window", window, 1, MAX_WINDOW)
            given = {"baskets": False, "left": window, "right": window, **given}
        if "tokenizer" in given:
            given.setdefault("pattern", "")
        if pattern := options.get("pattern"):
            given["pattern"] = for_all_alphabets(pattern)
        if (
            given.get("baskets", self.baskets)
            and given.get("weighting", self.weighting) != self.weighting
        ):
            raise UsageError("A basket has no distances to weigh. Give a numeric --window too.")
        carried_over = any(getattr(self, name) and name not in given for name in _LISTS)
        given["lists_ignore_case"] = bool(
            given.get("keep_case", self.keep_case)
            and (self.lists_ignore_case or (carried_over and not self.keep_case))
        )
        if (stopwords := options.get("stopwords")) is not None:
            given["stopwords"] = _read_stopwords(stopwords)
        if (phrases := options.get("phrases")) is not None:
            given["phrases"] = tuple(sorted({phrases} if isinstance(phrases, str) else {*phrases}))
        return replace(self, **given)  # type: ignore[arg-type]

    @property
    def symmetric(self) -> bool:
        return self.left == self.right

    @property
    def scale(self) -> int:
        """The integer that stands for a weight of 1.

        Window weights are exact multiples, but for harmonic ones past a distance of 22. Those,
        and the weights of some basket sizes, are rounded to the nearest integer.
        """
        if self.baskets:
            return _BASKET_SCALE
        if self.weighting == "ramp":
            return math.lcm(self.left or 1, self.right or 1)
        if self.weighting == "harmonic":
            return math.lcm(*range(1, min(max(self.left, self.right), _MAX_EXACT_DISTANCE) + 1))
        return 1

    def distance_weights(self, window: int) -> list[int]:
        """The fixed-point weights at distances 1 to `window`, on one side of a word."""
        distances = range(1, window + 1)
        if self.weighting == "ramp":
            return [self.scale * (window - distance + 1) // window for distance in distances]
        if self.weighting == "harmonic":
            return [round(self.scale / distance) for distance in distances]
        return [1] * window

    def describe_window(self) -> str:
        if self.baskets:
            return "the whole document"
        sides = self.left if self.symmetric else f"{self.left} left, {self.right} right"
        return f"{sides}, {self.weighting}"


def _read_stopwords(source: str | os.PathLike[str] | Iterable[str]) -> tuple[str, ...]:
    if source == "english":
        return ENGLISH
    if source == "none":
        return ()
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_file():
            raise InputError(f"Stop words must be english, none or a file; {source} is not a file.")
        source = read_lines(source)
    return tuple(sorted({str(word) for word in source}))
