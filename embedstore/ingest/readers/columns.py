"""Decide which of a source's columns hold the text, the id and the order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from embedstore.errors import InputError
from embedstore.ingest.readers.records import Records
from embedstore.settings import AddOptions

PLAIN_NAMES = ("text", "body", "content")
_MAX_NAME_WORDS = 4
"""A longer name is more likely the first row of a file without a header."""


@dataclass(frozen=True)
class Choice:
    text: tuple[str, ...]
    id: str | None
    order: str | None
    lists: bool

    @property
    def used(self) -> list[str]:
        return [*self.text, *(name for name in (self.id, self.order) if name is not None)]

    def describe(self) -> str:
        text = " and ".join(f'"{name}"' for name in self.text)
        ids = "no ids" if self.id is None else f'ids from "{self.id}"'
        return f"{'Tokens' if self.lists else 'Text'} from {text}, {ids}."


def choose(records: Records, options: AddOptions) -> Choice:
    names, source = records.names, records.source.name
    key = options.id or options.group
    identifier, order = (_find(n, names, source) if n else None for n in (key, options.order))
    text = tuple(_find(name, names, source) for name in options.text)
    if not text:
        text = (_plain(records, [name for name in names if name not in (identifier, order)]),)
    if name := next(filter(records.is_nested, text), None):
        raise InputError(
            f'{source}: "{name}" holds nested records, not text. Save one record per row, or '
            f'unpack them with --sql "SELECT unnest({name}, max_depth := 2) FROM ...".'
        )
    lists = any(map(records.is_list, text))
    if lists and (len(text) > 1 or options.group or options.split not in (None, "file")):
        raise InputError(f"{source}: a list column goes with no other --text, --group or --split.")
    return Choice(text, identifier, order, lists)


def spelling(name: str) -> str:
    """What two names of one column have in common."""
    return " ".join(name.replace("\ufeff", "").casefold().split())


def names_text(header: Sequence[str], options: AddOptions) -> bool:
    """Whether a row has the name of the text's column."""
    return not set(map(spelling, options.text or PLAIN_NAMES)).isdisjoint(map(spelling, header))


def distinct_names(header: Sequence[str]) -> list[str]:
    """A header's names, stripped. A blank one is named by its place, and repeats are numbered."""
    seen: Counter[str] = Counter()
    names = []
    for place, cell in enumerate(header, 1):
        name = cell.strip() or f"column{place}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _find(wanted: str, names: Sequence[str], source: str) -> str:
    found = [n for n in names if n == wanted] or [
        n for n in names if spelling(n) == spelling(wanted)
    ]
    if len(found) != 1:
        raise InputError(f'{source} has no column "{wanted}". {_listed(names)}')
    return found[0]


def _plain(records: Records, names: Sequence[str]) -> str:
    source = records.source.name
    plain = [name for name in names if spelling(name).removesuffix(" (2)") in PLAIN_NAMES]
    baskets = [name for name in names if spelling(name) == "items" and records.is_list(name)]
    found = plain or baskets or names
    if len(found) != 1:
        raise InputError(f"{source}: name the text's column with --text. {_listed(records.names)}")
    if len(found[0].split()) > _MAX_NAME_WORDS:
        raise InputError(
            f'{source} seems to have no header: it starts with "{found[0][:60]}". Add one, or '
            "read each line as a document with --format text."
        )
    return found[0]


def _listed(names: Sequence[str]) -> str:
    return f"Its columns are: {', '.join(name[:40] for name in names[:50])}."
