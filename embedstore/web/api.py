"""The JSON API, and its endpoints about the store as a whole. None of them takes SQL."""

from contextlib import suppress
from functools import lru_cache

from fastapi import APIRouter, Depends
from fastapi.responses import JSONResponse

from embedstore.analysis import overview
from embedstore.errors import LockedError, NoVectorsError
from embedstore.query.labels import has_labels
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store
from embedstore.web.documents import document_routes
from embedstore.web.parameters import Json, OptionalText, Text, Words, answer, check_request
from embedstore.web.words import word_routes

_WORDS_SHOWN = 40


def routes(store: Store, default: str | None) -> APIRouter:
    """`default` is the set for requests that name none."""
    router = APIRouter(dependencies=[Depends(check_request)])

    @router.get("/status")
    def status() -> Json:
        """The store's size, its sets of vectors, and its metadata keys."""
        found = store.status()
        with store.database.read() as connection:
            kinds, is_labelled = overview.key_kinds(connection), has_labels(connection)
        return {
            "store": store.path.name,
            **{name: getattr(found, name) for name in ("documents", "tokens", "words")},
            "sets": [
                {"name": s.name, "words": s.words, "dim": s.dim, "stale": s.stale}
                for s in found.sets
            ],
            "vectors": set_name(default),
            "keys": list(kinds),
            "kinds": kinds,
            "items": found.settings.items,
            "labels": is_labelled,
        }

    @router.get("/locked")
    def locked() -> bool:
        """Whether another process keeps readers out just now."""
        try:
            with Database(store.path, 0.5, store.database.resources).read():
                return False
        except LockedError:
            return True

    @lru_cache(maxsize=4)
    def described(name: str, signature: object) -> Json:
        with store.database.read() as connection:
            keys, words = (
                overview.key_summaries(connection),
                overview.characteristic_words(connection),
            )
        found: Json = {"keys": keys, "words": words[:_WORDS_SHOWN]}
        found |= {"groups": [], "analogy": [], "changes": []}
        with suppress(NoVectorsError):
            known = store.vectors(name)
            found["groups"] = overview.word_groups(known, words)
            found["analogy"] = overview.example_analogy(known, words)
            found["changes"] = store.changes(8, vectors=name)
        return found

    @router.get("/overview")
    def corpus_overview(vectors: OptionalText = None) -> JSONResponse:
        """The metadata's ranges, characteristic words, and what the last refresh changed."""
        if vectors:
            store.vectors(vectors)
        return answer(described(set_name(vectors or default), store.database.signature()))

    @router.get("/complete")
    def complete(start: Text) -> list[Json]:
        """The commonest words that start so, and items that have it in their name."""
        with store.database.read() as connection:
            query = "labelled_completions" if has_labels(connection) else "completions"
            return connection.records(f"query/{query}", {"start": start.replace("\0", " ")})

    @router.get("/labels")
    def labels(word: Words) -> dict[str, str]:
        """The names of those items that have one."""
        return store.labels(word) or {}

    word_routes(router, store, default)
    document_routes(router, store, default)
    return router
