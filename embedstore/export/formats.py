"""Choose a format, and put its files in place whole or not at all."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from embedstore.errors import UsageError
from embedstore.export import files
from embedstore.export.failures import writing
from embedstore.export.synonyms import SYNONYM_RULES, exported_pairs, write_synonyms
from embedstore.export.warehouse import write_tables
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_choice, check_range
from embedstore.storage.instances import log_path
from embedstore.storage.workspace import publish, workspace
from embedstore.store import Store
from embedstore.text.decoding import COMPRESSIONS

FORMATS = (
    "word2vec",
    "word2vec-binary",
    "glove",
    "parquet",
    "numpy",
    "projector",
    "duckdb",
    "synonyms",
)

_BY_EXTENSION = {
    **dict.fromkeys((".txt", ".vec"), "word2vec"),
    **dict.fromkeys((".npz", ".npy"), "numpy"),
    **dict.fromkeys((".duckdb", ".db", ".ddb"), "duckdb"),
    **{".bin": "word2vec-binary", ".glove": "glove", ".parquet": "parquet"},
}
_FORMATS_OF_OPTION = {
    "schema": ("duckdb",),
    "k": ("duckdb", "synonyms"),
    **dict.fromkeys(SYNONYM_RULES, ("synonyms",)),
}


@dataclass(frozen=True)
class ExportReport:
    format: str
    rows: int
    """Words, or lines of synonyms."""
    paths: tuple[str, ...]


def export(
    store: Store,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    vectors: str | None = None,
    limit: int | None = None,
    spaces: str | None = None,
    schema: str | None = None,
    k: int | None = None,
    **rules: Any,
) -> ExportReport:
    """Write a set of vectors, by default in the format that the extension names.

    `limit` keeps the most frequent words. `spaces` replaces white space within words. `schema`
    (embedstore) is for `duckdb`; `k` (neighbours per word) for that and `synonyms`;
    `reviewed`, `min_similarity`, `min_count` and `reject` for `synonyms`. Others refuse them.
    """
    target = Path(path).expanduser().resolve()
    if (format := format_of(target) if format is None else format) is None:
        raise UsageError(f"Cannot tell a format from {path}. Give --format: {', '.join(FORMATS)}.")
    check_choice("format", format, FORMATS)
    _check_options(format, {"schema": schema, "k": k, **rules})
    schema = "embedstore" if schema is None else schema
    if k is not None:
        rules["k"] = k
    k = 10 if k is None else k
    if target.suffix.lower() in COMPRESSIONS:
        raise UsageError(f"Exports are not compressed. Leave {target.suffix} out of the name.")
    if target.is_dir() and format != "projector":
        raise UsageError(f"{path} is a folder. Name a file.")
    if target in (store.path, store.database.log_path):
        raise UsageError(f"{path} is the store itself. Export to another path.")
    if not target.parent.is_dir():
        raise UsageError(f"Cannot write {path}: its folder does not exist.")
    if format != "duckdb" and target.suffix in (".duckdb", ".ddb", ".db") and target.exists():
        raise UsageError(f"{path} is a database, and the format {format} would overwrite it.")
    chosen = prepared(store, vectors, limit, spaces)
    writers: dict[str, Callable[[Vectors, Path], int | None]] = {
        "word2vec": partial(files.write_text, header=True),
        "glove": partial(files.write_text, header=False),
        "word2vec-binary": files.write_binary,
        "parquet": files.write_parquet,
        "numpy": files.write_numpy,
        "projector": files.write_projector,
        "synonyms": lambda _, path: write_synonyms(
            exported_pairs(store, vectors, limit, **rules), spaces, path
        ),
    }
    with (
        writing(path),
        store.database.progress.task("Exporting"),
        workspace(target) as folder,
    ):
        if format == "duckdb" and target.exists():
            write_tables(chosen, target, schema, k, store.database)
            return ExportReport(format, len(chosen), (str(path),))
        writers["duckdb"] = partial(_write_new_database, schema=schema, k=k, store=store)
        rows = writers[format](chosen, folder / target.name)
        written = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
        for file in written:
            (target.parent / file).parent.mkdir(exist_ok=True)
            publish(folder / file, target.parent / file)
    paths = tuple(str(Path(path).parent / file) for file in written)
    return ExportReport(format, len(chosen) if rows is None else rows, paths)


def format_of(path: str | os.PathLike[str]) -> str | None:
    """The format that a path's extension names, if any."""
    return _BY_EXTENSION.get(Path(path).suffix.lower())


def prepared(store: Store, name: str | None, limit: int | None, spaces: str | None) -> Vectors:
    """A set's most frequent words, spelled as they will be written."""
    vectors = store.vectors(name)
    if limit is None and spaces is None:
        return vectors
    if limit is not None:
        check_range("limit", limit, 1)
    spelled: dict[str, str] = {}
    for word in vectors.words[:limit]:
        new = word if spaces is None else spaces.join(re.split(r"\s+", word))
        if not new:
            raise UsageError(f"The word {word!r} would be empty. Choose other --spaces, such as _.")
        if spelled.setdefault(new, word) != word:
            raise UsageError(
                f'"{word}" and "{spelled[new]}" would both be "{new}". Choose other --spaces.'
            )
    matrix, counts = vectors.matrix[:limit], vectors.counts[:limit]
    return Vectors(list(spelled), matrix, counts, vectors.settings, store.database.resources)


def _write_new_database(vectors: Vectors, path: Path, schema: str, k: int, store: Store) -> None:
    try:
        write_tables(vectors, path, schema, k, store.database)
    except UsageError as error:
        if isinstance(error.__cause__, duckdb.IOException):  # no fault of the user's: it is new
            raise error.__cause__ from None
        raise
    # DuckDB says nothing if it cannot move its log into the file on closing.
    if log_path(path).exists():
        raise OSError("DuckDB could not finish the file. The disk may be full")


def _check_options(format: str, options: dict[str, object]) -> None:
    for name, value in options.items():
        if name not in _FORMATS_OF_OPTION:
            raise UsageError(f"export has no option {name}.")
        if value is not None and format not in _FORMATS_OF_OPTION[name]:
            flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
            takers = " or ".join(f"--format {each}" for each in _FORMATS_OF_OPTION[name])
            raise UsageError(f"{flag} has no effect on {format}: it is for {takers}.")
