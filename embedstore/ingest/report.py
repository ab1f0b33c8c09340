"""What an add tells its caller."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preview:
    """How the start of one document is read."""

    place: str
    id: str | None
    text: str
    tokens: list[str]
    metadata: str | None


@dataclass(frozen=True)
class AddReport:
    """What became of the input, in documents. Each row is in one of the first five numbers."""

    added: int
    replaced: int
    unchanged: int
    empty: int
    skipped: int
    """Duplicates of another source's texts, under `duplicates="skip"`."""
    removed: int
    """Stored documents that a synced source or a split record no longer has."""
    skipped_files: int = 0
    notes: tuple[str, ...] = ()
    """How the input was read."""
    preview: tuple[Preview, ...] = ()
    """The first documents, after a dry run."""
