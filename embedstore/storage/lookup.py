"""Look up one word. This needs no numpy, which would double the time of a cold query."""

from dataclasses import dataclass

from embedstore.storage.connection import Connection
from embedstore.storage.statements import literal


@dataclass(frozen=True)
class StoredWord:
    word: str
    """As the corpus spells it, or would."""
    word_id: int
    """-1 if it does not occur."""
    count: int


def look_up(connection: Connection, word: str) -> StoredWord:
    word = word.encode(errors="replace").decode().replace("\0", " ")
    spelled = connection.value(f"SELECT _store.normalize({literal(word)})")
    query = f"SELECT word_id, count FROM _store.all_words WHERE word = {literal(spelled)}"
    rows = connection.execute(query).fetchall()
    return StoredWord(spelled, *rows[0]) if rows else StoredWord(spelled, -1, 0)
