"""What all settings share: options' descriptions, JSON, and the checks on single values."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self

from embedstore.errors import UsageError


@dataclass(frozen=True)
class Option:
    """How users give a setting. The commands and the reference are made from these."""

    help: str
    metavar: str | None = None
    flags: str | None = None
    """If they are not just the name with dashes."""
    kind: Any = None
    """The type on the command line, if it is not the field's."""


def option(default: Any, help: str, metavar: str | None = None, **details: Any) -> Any:
    """A field that users can set."""
    return field(default=default, metadata={"option": Option(help, metavar, **details)})


@dataclass(frozen=True)
class Settings:
    """A frozen record of plain values."""

    def __post_init__(self) -> None:
        """Turn numpy's scalars, as a parameter search gives them, into Python's."""
        for each in fields(self):
            value = getattr(self, each.name)
            value = value.item() if hasattr(value, "item") else value
            if each.type is bool and value not in (True, False):
                raise UsageError(f"{each.name} must be True or False, not {value!r}.")
            object.__setattr__(self, each.name, value)

    @classmethod
    def options(cls) -> dict[str, Option]:
        """By the keywords that Python takes."""
        described = [(each, each.metadata["option"]) for each in fields(cls) if each.metadata]
        return {
            each.name: Option(how.help, how.metavar, how.flags, how.kind or each.type)
            for each, how in described
        }

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """A user's keywords, without those that are None."""
        if unknown := options.keys() - cls.options().keys():
            raise UsageError(f"Unknown option: {', '.join(sorted(unknown))}.")
        return {name: value for name, value in options.items() if value is not None}

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text).items()
        return cls(**{name: tuple(v) if isinstance(v, list) else v for name, v in values})

    def differences(self, other: Self) -> dict[str, tuple[Any, Any]]:
        """Map the name of each setting that differs to its value here and in `other`."""
        theirs = asdict(other)
        return {name: (v, theirs[name]) for name, v in asdict(self).items() if v != theirs[name]}


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_range(name: str, value: Any, low: int, high: int | None = None) -> None:
    """Require a whole number from `low` to `high`."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and value >= low and (high is None or value <= high)):
        bounds = f"at least {low}" if high is None else f"from {low} to {high:,}"
        raise UsageError(f"{name} must be a whole number {bounds}, not {value!r}.")


def check_number(name: str, value: Any, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise UsageError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
