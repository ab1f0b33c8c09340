"""Which stored sources a sync covers. It must not take a failed export for an emptied source."""

import os
from dataclasses import replace
from pathlib import Path

from embedstore.errors import InputError
from embedstore.ingest.input import Coverage
from embedstore.storage.connection import Connection
from embedstore.storage.documents import all_documents


def under_name(coverage: Coverage, name: str | None) -> Coverage:
    """A name stands for all of the input, and takes over what its files or query added before."""
    if name is None:
        return coverage
    own = (origin for origin in coverage.origins if origin not in ("<stdin>", "<python>"))
    blank = (replace(source, stored=name) for source in coverage.blank)
    return replace(coverage, origins=(name, *own), blank=(*coverage.blank, *blank))


def synced_sources(
    connection: Connection, coverage: Coverage | None, home: Path
) -> tuple[list[str], list[str]]:
    """The sources whose documents go unless they come again, and notes for the user.

    Paths are relative to `home`, the store's folder.
    """
    if coverage is None:
        return [], []
    blank = {source.stored: source.name for source in coverage.blank}
    query = f"SELECT source, bool_or(named), max(token_count) FROM {all_documents(connection)}"
    stored = connection.execute(f"{query} GROUP BY source").fetchall()
    for source, _, tokens in stored:
        if tokens and source in blank:
            raise InputError(
                f"{blank[source]} is blank, as a failed export leaves it, and --sync would "
                f"remove its documents. {_removal('=', source)}"
            )

    def locate(source: str) -> Path:
        return Path(os.path.normpath(home / source))

    origins = set(coverage.origins)
    read = origins.difference(coverage.skipped)
    folders = {locate(origin) for origin in origins if origin.endswith("/")}
    skipped = {locate(source) for source in coverage.skipped}
    synced = [source for source, _, _ in stored if source in read]
    emptied: dict[Path, list[str]] = {locate(folder): [] for folder in coverage.empty_folders}
    spared = 0
    for source, is_named, _ in stored if folders else ():
        if is_named or source.startswith("<") or source in origins:
            continue
        places = {(path := locate(source)), *path.parents}
        if places & folders and places & skipped:
            spared += 1
        elif places & folders:
            synced.append(source)
            for folder in places & emptied.keys():
                emptied[folder].append(source)
    for name in coverage.empty_folders:
        # A subfolder's only file may well have been deleted, as any file may.
        if len(emptied[locate(name)]) > (0 if name in origins else 1):
            raise InputError(
                f"The folder {locate(name)} has no files to read, as if it were not mounted, and "
                f"--sync would remove all its documents. {_removal('^@', name)}"
            )
    notes = []
    if spared:
        notes.append(f"Files that are skipped now, and whose documents stay: {spared:,}.")
    if stored and not synced and not spared:
        notes.append(
            "This source is new to the store, so --sync removed nothing. To follow a renamed file "
            "or an edited query, give it a name with --source before it changes."
        )
    return synced, notes


def _removal(operator: str, source: str) -> str:
    quoted = source.replace("'", "''")
    return f"If that is meant, run: remove --where \"documents.source {operator} '{quoted}'\""
