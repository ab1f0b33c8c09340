"""Word vectors from your own text, kept exact and up to date in one DuckDB file.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from embedstore.errors import (
    EmbedstoreError,
    InputError,
    LockedError,
    NoVectorsError,
    QueryError,
    StoreError,
    UnknownWordError,
    UsageError,
)

__version__ = "0.2.0"

HOMES = {
    "store": "Store",
    "query.vectors": "Vectors",
    "table": "Table",
    "analysis.evaluation": "evaluate Evaluation",
    "analysis.wordtests": "Score",
    "analysis.phrases": "phrases accept_phrases Phrase",
    "analysis.boilerplate": "boilerplate accept_boilerplate RepeatedLine",
    "analysis.contexts": "compare top_contexts passages Comparison Context Passage Ratio",
    "analysis.senses": "senses Sense",
    "analysis.usage": "corpus_vectors",
    "analysis.atoms": "sparse_senses",
    "analysis.drift": "word_drift drift Drift Drifted WordInSlice",
    "analysis.axis": "axis axis_documents axis_slices association WordScore DocumentScore "
    "SliceScore Association",
    "analysis.slices": "Slice",
    "analysis.synonyms.listing": "synonyms Synonym",
    "export.synonyms": "synonym_candidates Synonyms",
    "export.formats": "ExportReport",
    "ingest.report": "AddReport Preview",
    "ingest.remove": "RemoveReport",
    "maintain.check": "CheckReport",
    "maintain.compact": "CompactReport",
    "query.neighbors": "Neighbor Rankings",
    "query.search.hits": "Hit Hits Searches",
    "query.status": "Status SetStatus",
    "query.changes": "Change",
    "refresh.infer": "Inferred",
    "refresh.run": "RefreshReport",
    "progress": "Progress",
}
"""The public names by their modules. The Python reference is made from this."""
_MODULES = {name: module for module, names in HOMES.items() for name in names.split()}

__all__ = [
    "EmbedstoreError",
    "InputError",
    "LockedError",
    "NoVectorsError",
    "QueryError",
    "Store",
    "StoreError",
    "UnknownWordError",
    "UsageError",
    "Vectors",
]

if TYPE_CHECKING:
    from embedstore.query.vectors import Vectors
    from embedstore.store import Store


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'embedstore' has no attribute {name!r}")
    return getattr(import_module(f"embedstore.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
