"""Say why a word has no vector, and what to do about it."""

from embedstore.storage.connection import Connection
from embedstore.storage.lookup import look_up
from embedstore.storage.vector_sets import refresh_command, vector_sets

_INFER = "--infer (Store.infer in Python) estimates a vector"


def explain(connection: Connection, word: str, name: str, store: str) -> str:
    info, chosen = connection.info(), vector_sets(connection).get(name)
    stored = look_up(connection, word)
    word, count = stored.word, stored.count
    refresh = refresh_command(store, name)
    if word in info.settings.stopwords:
        return f'"{word}" is a stop word. To count it, rebuild with other --stopwords.'
    if not count:
        close = connection.run("query/spellings", {"name": name, "word": word[:200]}).fetchall()
        hint = " or ".join(f'"{other}"' for (other,) in close)
        if " " in word.strip() and not (hint or info.settings.items):
            return f'"{word}" is not in the corpus as one token. See search, --texts, phrases.'
        return f'"{word}" is not in the corpus.' + (f" Did you mean {hint}?" if hint else "")
    if chosen is not None and count < chosen.settings.min_count:
        times = "once" if count == 1 else f"{count} times"
        return (
            f'"{word}" occurs {times}, below the minimum count of {chosen.settings.min_count}. '
            f"Run: {refresh} --min-count {count}. Or {_INFER}."
        )
    if chosen is None or chosen.revision != info.revision:
        return f'"{word}" was added after the last refresh, or was too rare then. Run: {refresh}'
    return f'"{word}" has no usable contexts, so no vector. Add text that has it among others.'
