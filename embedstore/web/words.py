"""The endpoints about words."""

from contextlib import suppress
from typing import Annotated

import numpy as np
from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import Field

from embedstore.analysis import contexts
from embedstore.analysis.maps import plane
from embedstore.analysis.overview import key_kinds
from embedstore.errors import NoVectorsError, UnknownWordError
from embedstore.numeric.arrays import Floats
from embedstore.query.vectors import Vectors
from embedstore.storage.statements import identifier
from embedstore.store import Store
from embedstore.web.documents import with_items
from embedstore.web.filters import condition, key_kind, parsed
from embedstore.web.parameters import (
    MOST_IN_BATCH,
    Body,
    Count,
    Json,
    OptionalText,
    Skip,
    Text,
    Words,
    answer,
)


class Neighbors(Body):
    words: Annotated[list[str], Field(max_length=MOST_IN_BATCH)]
    k: Annotated[int, Field(ge=1, le=100)] = 10


def word_routes(router: APIRouter, store: Store, default: str | None) -> None:
    @router.get("/word")
    def word_view(
        word: Text, k: Count = 24, infer: bool = False, vectors: OptionalText = None
    ) -> Json:
        """A word's neighbours with places on a map, and its strongest contexts.

        With `infer` it answers for any word of the corpus, by an estimated vector or without one.
        """
        name = vectors or default
        if vectors:
            store.vectors(vectors)
        if not infer:
            store.vectors(name).index(word)
        view: Json = {"neighbors": [], "inferred": False}
        with suppress(NoVectorsError):
            known = store.vectors(name)
            if word in known:
                row = known.index(word)
                view |= _placed(known, known.words[row], known.matrix[row], k)
                view["count"] = int(known.counts[row])
        if "count" not in view:
            with store.database.read() as connection:
                found = contexts.find_word(connection, word, store)
            view |= {"word": found.word, "count": found.count}
            with suppress(NoVectorsError, UnknownWordError):
                vector = store.infer(word, vectors=name).vector
                view |= {**_placed(store.vectors(name), found.word, vector, k), "inferred": True}
        return view | {"contexts": [vars(each) for each in contexts.top_contexts(store, word)]}

    @router.post("/neighbors")
    def neighbors(body: Neighbors) -> JSONResponse:
        """For each word its neighbours, or null if it has no vector."""
        known = store.vectors(body.vectors or default)
        rows = known.rows(body.words).tolist()
        found = iter(known.neighbors_many([known.words[row] for row in rows if row >= 0], body.k))
        return JSONResponse(
            [[each._asdict() for each in next(found)] if row >= 0 else None for row in rows]
        )

    @router.get("/analogy")
    def analogy(
        a: Text, b: Text, c: Text, k: Count = 10, vectors: OptionalText = None
    ) -> list[Json]:
        """a is to b as c is to the result."""
        return [each._asdict() for each in store.analogy(a, b, c, k, vectors=vectors or default)]

    @router.get("/synonyms")
    def word_synonyms(word: Words, vectors: OptionalText = None) -> JSONResponse:
        """What may stand for some words, best first."""
        from embedstore.analysis.synonyms.listing import synonyms

        return answer(synonyms(store, word, vectors=vectors or default))

    @router.get("/passages")
    def passages(word: Text, k: Count = 5, skip: Skip = 0) -> JSONResponse:
        """The word in a spread of the documents that have it."""
        return answer(with_items(store, contexts.passages(store, word, k, skip=skip)))

    @router.get("/senses")
    def word_senses(word: Text, vectors: OptionalText = None) -> JSONResponse:
        """The word's senses, by clustering its contexts."""
        from embedstore.analysis.senses import senses

        return answer(
            [
                {
                    **{name: getattr(each, name) for name in ("share", "words", "neighbors")},
                    "passages": with_items(store, each.passages),
                }
                for each in senses(store, word, vectors=vectors or default)
            ]
        )

    @router.get("/drift")
    def drift(
        word: Text,
        by: Text,
        step: OptionalText = None,
        reference: OptionalText = None,
        filters: OptionalText = None,
        vectors: OptionalText = None,
    ) -> JSONResponse:
        """The word in each slice of a metadata key. `step` groups numbers and dates."""
        from embedstore.analysis.drift import word_drift

        with store.database.read() as connection:
            kind = key_kind(key_kinds(connection), by)
        options: Json = {"reference": reference, "vectors": vectors or default}
        options["step"] = {"number": step, "date": step or "auto"}.get(kind)
        options["where"] = condition(store, parsed(filters))
        return answer(
            [
                {name: value for name, value in vars(row).items() if name != "vector"}
                | {"passages": with_items(store, row.passages)}
                for row in word_drift(store, word, f"meta.{identifier(by)}", **options)
            ]
        )


def _placed(vectors: Vectors, word: str, vector: Floats, k: int) -> Json:
    ranking = [each for each in vectors.neighbors(vector, k + 1) if each.word != word][:k]
    points = plane(np.vstack([vector, vectors[[each.word for each in ranking]]])).tolist()
    placed = [
        {"word": other, "similarity": similarity, "x": x, "y": y}
        for (other, similarity), (x, y) in zip([(word, 1.0), *ranking], points, strict=True)
    ]
    return {**placed[0], "neighbors": placed[1:]}
