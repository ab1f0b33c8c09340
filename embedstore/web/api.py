"""The JSON endpoints. None of them takes SQL."""

import inspect
import json
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import JSONResponse

from embedstore.analysis import contexts
from embedstore.analysis.maps import plane
from embedstore.analysis.senses import senses
from embedstore.errors import UsageError
from embedstore.storage import metadata
from embedstore.storage.statements import identifier
from embedstore.store import Store

Json = dict[str, Any]
Text = Annotated[str, Query(min_length=1, max_length=2000)]
Count = Annotated[int, Query(ge=1, le=100)]


def routes(store: Store, vectors: str | None) -> APIRouter:
    router = APIRouter(dependencies=[Depends(_check_parameters)])

    def metadata_keys() -> list[str]:
        with store.database.read() as connection:
            return [key.name for key in metadata.keys(connection).values()]

    @router.get("/status")
    def status() -> Json:
        """The store's size, its sets of vectors, and the metadata keys that drift can use."""
        found = store.status()
        sets = [
            {"name": s.name, "words": s.words, "dim": s.dim, "stale": s.stale} for s in found.sets
        ]
        sizes = {"documents": found.documents, "tokens": found.tokens, "words": found.words}
        return {"store": store.path.name, **sizes, "sets": sets, "keys": metadata_keys()}

    @router.get("/word")
    def word_view(word: Text, k: Count = 24) -> Json:
        """A word's neighbours with places on a map, and its strongest contexts."""
        word_vectors = store.vectors(vectors)
        row = word_vectors.index(word)
        ranking = [(word_vectors.words[row], 1.0), *word_vectors.neighbors(word, k)]
        points = plane(word_vectors[[other for other, _ in ranking]]).tolist()
        placed = [
            {"word": other, "similarity": similarity, "x": x, "y": y}
            for (other, similarity), (x, y) in zip(ranking, points, strict=True)
        ]
        strongest = [asdict(each) for each in contexts.top_contexts(store, word)]
        return {
            **placed[0],
            "count": int(word_vectors.counts[row]),
            "neighbors": placed[1:],
            "contexts": strongest,
        }

    @router.get("/passages")
    def passages(word: Text, k: Count = 5) -> list[Json]:
        """The word in the first documents that have it."""
        return [asdict(each) for each in contexts.passages(store, word, k)]

    @router.get("/senses")
    def word_senses(word: Text) -> list[Json]:
        """The word's senses, by clustering its contexts."""
        return [
            {"share": each.share, "words": each.words, "passages": list(map(asdict, each.passages))}
            for each in senses(store, word, vectors=vectors)
        ]

    @router.get("/drift")
    def drift(
        word: Text, by: Text, step: Annotated[int | None, Query(ge=1, le=10**9)] = None
    ) -> list[Json]:
        """The word in each slice of a metadata key. `step` groups numbers, such as years."""
        from embedstore.analysis.drift import word_drift

        if by not in metadata_keys():
            raise UsageError(f"{by!r} is not a metadata key of this store.")
        key = f"meta.{identifier(by)}"
        expression = (
            key if step is None else f"floor(try_cast({key} AS DOUBLE) / {step})::BIGINT * {step}"
        )
        try:
            found = word_drift(store, word, expression, vectors=vectors)
        except UsageError as error:
            advice = "Give a step for a numeric key, and none for others."
            raise UsageError(f"{by} must make from 2 to 50 slices. {advice}") from error
        return [
            {key: value for key, value in vars(row).items() if key != "vector"} for row in found
        ]

    @router.get("/analogy")
    def analogy(a: Text, b: Text, c: Text, k: Count = 10) -> list[Json]:
        """a is to b as c is to the result."""
        ranking = store.analogy(a, b, c, k, vectors=vectors)
        return [{"word": word, "similarity": similarity} for word, similarity in ranking]

    @router.get("/search", response_model=list[Json])
    def search(text: Text, k: Count = 10) -> JSONResponse:
        """The best documents for a text."""
        hits = store.search(text, k, vectors=vectors)
        # Metadata can be nested deeper than `asdict` and FastAPI's own encoder can follow.
        return JSONResponse(_finite([vars(hit) for hit in hits]))

    return router


async def _check_parameters(request: Request) -> None:
    """FastAPI would ignore an unknown parameter, and keep the last of a repeated one."""
    known = list(inspect.signature(request.scope["endpoint"]).parameters)
    for name in request.query_params:
        if name not in (*known, "token"):
            takes = ", ".join(known) or "none"
            raise HTTPException(422, f"There is no parameter {name!r}. This takes: {takes}.")
        if len(request.query_params.getlist(name)) > 1:
            raise HTTPException(422, f"{name!r} is given more than once, and only one can apply.")


def _finite(value: Any) -> Any:
    """JSON has no NaN, though metadata from a data frame may."""
    return json.loads(json.dumps(value), parse_constant=lambda name: None)
