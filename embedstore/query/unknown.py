"""Say why a word has no vector, and what to do about it."""

from dataclasses import replace

from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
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
        if not info.settings.items and (cut := _cut_differently(word, info.settings)):
            return cut
        close = connection.run("query/spellings", {"name": name, "word": word[:200]}).fetchall()
        hint = " or ".join(f'"{other}"' for (other,) in close)
        return f'"{word}" is not in the corpus.' + (f" Did you mean {hint}?" if hint else "")
    if chosen is not None and count < chosen.settings.min_count:
        times = "once" if count == 1 else f"{count} times"
        return (
            f'"{word}" occurs {times}, below the minimum count of {chosen.settings.min_count}. '
            f"Run: {refresh} --min-count {count}. Or {_INFER}."
        )
    if chosen is not None and chosen.settings.min_documents > 1:
        spread = connection.value("SELECT documents FROM unigrams WHERE word = ?", [word])
        if spread < chosen.settings.min_documents:
            return (
                f'"{word}" is in fewer than {chosen.settings.min_documents} documents. '
                f"Run: {refresh} --min-documents {spread}. Or {_INFER}."
            )
    if chosen is None or chosen.revision != info.revision:
        return f'"{word}" was added after the last refresh, or was too rare then. Run: {refresh}'
    return f'"{word}" has no usable contexts, so no vector. Add text that has it among others.'


def _cut_differently(word: str, settings: CountSettings) -> str | None:
    from embedstore.text.tokenizer import Tokenizer

    [tokens] = (
        Tokenizer(replace(settings, stopwords=())).tokenize([word], Resources.of()).to_lists()
    )
    if tokens == [word]:
        return None
    if not tokens:
        return f'"{word}" is no word to this store, which leaves it out of every text.'
    listed = ", ".join(f'"{token}"' for token in tokens[:10])
    if len(tokens) == 1:
        return f'The store reads "{word}" as {listed}. Ask for that.'
    return (
        f'The store cuts "{word}" into {listed}. Ask for those, use search or --texts, or make '
        "it one token with phrases --accept."
    )
