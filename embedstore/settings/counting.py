"""The settings that shape a store's counts."""

import json
import math
import re
from dataclasses import dataclass, replace
from typing import Any, Self

from embedstore.errors import UsageError
from embedstore.settings.base import Option, Settings, check_choice, check_range, option

WEIGHTINGS = ("harmonic", "ramp", "flat")
TOKENIZERS = ("words", "whitespace", "icu")
DEFAULT_WINDOW = 5
MAX_WINDOW = 100
MAX_PHRASES = 20_000
"""All go into one regular expression in the `tokenize` macro, which grows slow with more."""
MAX_BOILERPLATE = 20_000
"""Lines. All go into the `tokenize` macro, and are read whenever the store is opened."""
MAX_BASKET = 10_000
"""Distinct tokens in one basket. At this size it holds 50 million pairs."""
MAX_TOKEN_LENGTH = 100
"""Characters in a word. Longer runs in text, such as base64, are left out."""
MAX_ITEM_LENGTH = 1000
"""Characters in a token that is taken as given."""

RULES = 2
"""The edition of the rules in text/. A store keeps its own until it is rebuilt."""

_LISTS = ("stopwords", "phrases")
_MAX_EXACT_DISTANCE = 22
"""A larger unit would keep farther weights exact, and overflow sooner."""
_BASKET_UNIT = 720_720 * 2**12
"""Divisible by 1 to 16, so that common baskets are exact, and large enough to round the rest."""


@dataclass(frozen=True)
class CountSettings(Settings):
    """How documents become tokens, and tokens become weighted pairs."""

    left: int = option(DEFAULT_WINDOW, "The window on the left alone.")
    right: int = option(DEFAULT_WINDOW, "The window on the right alone.")
    baskets: bool = False
    """Whether the window is the whole document, taken as a set. `left` and `right` are then 0."""
    weighting: str = option("harmonic", "How distance counts.", "|".join(WEIGHTINGS))
    items: bool = option(False, "Hold verbatim items, in baskets, instead of text.")
    tokenizer: str = option("words", "How text is cut up.", "|".join(TOKENIZERS))
    pattern: str = option("", "An RE2 expression that matches one token.", "REGEX")
    keep_case: bool = option(False, "Whether capitals stay.", flags="--keep-case/--lower-case")
    language: str = option("", "Such as tr. Turkish and Azeri lower-case I differently.", "CODE")
    stopwords: tuple[str, ...] = option((), "Words to leave out.", "english|none|FILE", kind=str)
    phrases: tuple[str, ...] = option((), "Runs of words that count as one token.")
    boilerplate: tuple[str, ...] = option((), "Lines to leave out.")
    boilerplate_patterns: tuple[str, ...] = option((), "RE2 expressions for more such lines.")
    rules: int = RULES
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
        if self.items and (self.boilerplate or self.boilerplate_patterns):
            raise UsageError("Items are stored exactly as given, so they have no boilerplate.")
        if not re.fullmatch(r"([a-z]{2})?", str(self.language)):
            raise UsageError(
                f"language takes two letters, such as tr or en, not {self.language!r}."
            )

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Settings from before the rules had editions have the first."""
        return super().from_json(json.dumps({"rules": 1, **json.loads(text)}))

    @classmethod
    def options(cls) -> dict[str, Option]:
        window = Option("Words on each side; 5 in a new store.", "N|document", kind=str)
        return {"window": window, **super().options()}

    def changed(self, **options: Any) -> Self:
        """Apply a user's options. Items default to verbatim tokens in baskets."""
        given = self.given(options)
        if given.get("items") and not self.items:
            ordered = {"window", "left", "right"} & given.keys()
            defaults = {} if ordered else {"window": "document"}
            given = {"tokenizer": "whitespace", "keep_case": True, **defaults, **given}
        window = given.pop("window", None)
        window = int(window) if isinstance(window, str) and window.isdecimal() else window
        sided = "left" in given or "right" in given
        if window == "document":
            if sided:
                raise UsageError("A window over the whole document has no left or right.")
            given |= {"baskets": True, "left": 0, "right": 0}
        elif window is not None or (sided and self.baskets):
            window = DEFAULT_WINDOW if window is None else window
            check_range("window", window, 1, MAX_WINDOW)
            given = {"baskets": False, "left": window, "right": window, **given}
        if "language" in given:  # tr_TR and TR mean tr
            given["language"] = re.split("[-_]", str(given["language"]))[0].lower()
        if "tokenizer" in given:
            given.setdefault("pattern", "")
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
        return replace(self, **given)

    @property
    def symmetric(self) -> bool:
        return self.left == self.right

    @property
    def weight_unit(self) -> int:
        """The integer that stands for a weight of 1.

        Window weights are exact multiples, but for harmonic ones past a distance of 22. Those,
        and the weights of some basket sizes, are rounded to the nearest integer.
        """
        if self.baskets:
            return _BASKET_UNIT
        if self.weighting == "ramp":
            return math.lcm(self.left or 1, self.right or 1)
        if self.weighting == "harmonic":
            return math.lcm(*range(1, min(max(self.left, self.right), _MAX_EXACT_DISTANCE) + 1))
        return 1

    def distance_weights(self, window: int) -> list[int]:
        """The fixed-point weights at distances 1 to `window`, on one side of a word."""
        distances = range(1, window + 1)
        if self.weighting == "ramp":
            return [self.weight_unit * (window - distance + 1) // window for distance in distances]
        if self.weighting == "harmonic":
            return [round(self.weight_unit / distance) for distance in distances]
        return [1] * window

    def window_weights(self) -> list[int]:
        """Those of the whole window from left to right, with 0 for the word itself."""
        return [*reversed(self.distance_weights(self.left)), 0, *self.distance_weights(self.right)]

    def describe_window(self) -> str:
        if self.baskets:
            return "the whole document"
        sides = self.left if self.symmetric else f"{self.left} left, {self.right} right"
        return f"{sides}, {self.weighting}"
