"""The endpoints about documents: search, reading, and vectors for texts."""

import json
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import JSONResponse
from pydantic import Field

from embedstore.query.search import passages
from embedstore.storage import documents
from embedstore.storage.conditions import select_documents
from embedstore.store import Store
from embedstore.text.stopwords import ENGLISH
from embedstore.web.filters import Filters, condition, parsed
from embedstore.web.parameters import (
    MOST_IN_BATCH,
    Body,
    Count,
    Json,
    OptionalText,
    Skip,
    Text,
    answer,
)

Texts = Annotated[list[str], Field(max_length=MOST_IN_BATCH)]


class Searches(Body):
    texts: Texts
    k: Annotated[int, Field(ge=1, le=100)] = 10
    skip: Annotated[int, Field(ge=0, le=10_000)] = 0
    filters: Filters = Field(default_factory=list)
    ranking: str = "hybrid"


class Embeddings(Body):
    texts: Texts
    weighting: str = "frequency"


def document_routes(router: APIRouter, store: Store, default: str | None) -> None:
    @router.get("/search")
    def search(
        text: OptionalText = None,
        k: Count = 10,
        like: OptionalText = None,
        skip: Skip = 0,
        filters: OptionalText = None,
        vectors: OptionalText = None,
    ) -> JSONResponse:
        """The best documents for a text, or those like the one with an id."""
        where = condition(store, parsed(filters))
        hits = store.search(text, skip + k, like=like, where=where, vectors=vectors or default)
        return answer(with_items(store, hits[skip:]))

    @router.post("/search")
    def search_many(body: Searches) -> JSONResponse:
        """For each text its hits, and what became of the words that the corpus lacks."""
        options: Json = {"ranking": body.ranking, "vectors": body.vectors or default}
        options["where"] = condition(store, body.filters)
        return answer(
            [
                {
                    "hits": with_items(store, hits[body.skip :]),
                    **{name: getattr(hits, name) for name in ("notices", "corrected", "ignored")},
                }
                for hits in store.search_many(body.texts, body.skip + body.k, **options)
            ]
        )

    @router.get("/document")
    def document(id: Text, mark: OptionalText = None) -> JSONResponse:
        """A whole document, with the places of the words in `mark`."""
        with store.database.read() as connection:
            found, is_items = documents.by_id(connection, [id]), connection.info().settings.items
        if id not in found:
            raise HTTPException(404, f'No document has the id "{id}".')
        words = set(store.tokenize(mark or ""))
        strong = words - set(ENGLISH) or words
        marks = passages.marks(found[id]["text"], strong, words)
        return answer({**_document(found[id], is_items), "marks": marks})

    @router.get("/documents")
    def document_list(filters: OptionalText = None, k: Count = 10, skip: Skip = 0) -> JSONResponse:
        """Whole documents, in the order in which they were added."""
        where = condition(store, parsed(filters))
        with store.database.read() as connection:
            table, is_items = (
                select_documents(connection, where).table,
                connection.info().settings.items,
            )
            ids = connection.column(
                f"SELECT id FROM {table} ORDER BY number LIMIT {k:d} OFFSET {skip:d}"
            )
            found = documents.by_id(connection, ids)
        return answer([_document(found[each], is_items) for each in ids])

    @router.post("/embed")
    def embed(body: Embeddings) -> JSONResponse:
        """A vector for each text, or null if none of its words has one."""
        matrix = store.embed(body.texts, body.weighting, vectors=body.vectors or default)
        return JSONResponse([row.tolist() if row.any() else None for row in matrix])


def with_items(store: Store, rows: Iterable[Any]) -> list[Json]:
    """Hits or passages. In a store of items each also lists them, as an item may hold spaces."""
    found = [dict(vars(row)) for row in rows]
    if found and store.cache.settings().items:
        with store.database.read() as connection:
            stored = documents.by_id(connection, [row["id"] for row in found])
        for row in found:
            row["items"] = _items(stored[row["id"]]) if row["id"] in stored else []
    return found


def _document(row: Json, is_items: bool) -> Json:
    found = {name: row[name] for name in ("id", "text", "source")}
    found["metadata"] = json.loads(row["metadata"] or "{}")
    return found | ({"items": _items(row)} if is_items else {})


def _items(row: Json) -> list[str]:
    return list(row["text"].split(row["separator"] or None))
