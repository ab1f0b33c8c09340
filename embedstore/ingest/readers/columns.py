"""Decide which of a source's columns hold the text, the id and the order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from embedstore.errors import InputError
from embedstore.ingest.readers.records import Objects, Records
from embedstore.settings import AddOptions

PLAIN_NAMES = ("text", "body", "content")
_MAX_NAME_WORDS = 4
"""A longer name is more likely the first row of a file without a header."""


class NoTextError(InputError):
    """A table lacks the column of text, or does not show which it is."""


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
    text = tuple(_find(name, names, source, NoTextError) for name in options.text)
    if not text:
        taken = [spelling(name) for name in (key, options.order) if name]
        text = (_plain(records, [name for name in names if spelling(name) not in taken]),)
    identifier, order = (_find(n, names, source) if n else None for n in (key, options.order))
    if name := next(filter(records.is_nested, text), None):
        is_guess = not options.text
        raise (NoTextError if is_guess else InputError)(
            f'{source}: "{name}" holds nested records, not text. {_unpacking(name)}'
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


def _find(
    wanted: str, names: Sequence[str], source: str, error: type[InputError] = InputError
) -> str:
    found = [n for n in names if n == wanted] or [
        n for n in names if spelling(n) == spelling(wanted)
    ]
    if len(found) != 1:
        raise error(f'{source} has no column "{wanted}". {_listed(names)}')
    return found[0]


def _plain(records: Records, names: Sequence[str]) -> str:
    source = records.source.name
    plain = [name for name in names if spelling(name).removesuffix(" (2)") in PLAIN_NAMES]
    baskets = [name for name in names if spelling(name) == "items" and records.is_list(name)]
    # In a folder, a JSON file with one key is more likely a setting than a table of text.
    is_stray = (
        records.source.folder is not None
        and isinstance(records, Objects)
        and len(records.table) == 1
    )
    found = plain or baskets or ([] if is_stray else names)
    if len(found) != 1:
        nested = [name for name in names if records.is_list(name) and records.is_nested(name)]
        hint = (
            f' If it is within "{nested[0]}": {_unpacking(nested[0])}'
            if nested and records.source.folder is None
            else ""
        )
        raise NoTextError(
            f"{source}: name the text's column with --text. {_listed(records.names)}{hint}"
        )
    if len(found[0].split()) > _MAX_NAME_WORDS:
        raise InputError(
            f'{source} seems to have no header: it starts with "{found[0][:60]}". Add one, or '
            "read each line as a document with --format text."
        )
    return found[0]


def _unpacking(name: str) -> str:
    return (
        "Save one record per row, or unpack them with "
        f'--sql "SELECT unnest({name}, max_depth := 2) FROM ...".'
    )


def _listed(names: Sequence[str]) -> str:
    return f"Its columns are: {', '.join(name[:40] for name in names[:50])}."
