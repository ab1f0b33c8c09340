"""Small lists that users keep in files: stop words, phrases, words to query."""

import os

from embedstore.errors import InputError


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a text file, stripped, without the blank ones."""
    from charset_normalizer import from_path

    try:
        text = from_path(path).best()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if text is None:
        raise InputError(f"{path} is not a text file.")
    return [line.strip() for line in str(text).splitlines() if line.strip()]
