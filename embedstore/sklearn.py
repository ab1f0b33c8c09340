"""A scikit-learn transformer from texts to vectors."""

import os
import tempfile
from collections.abc import Iterable, Sized
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from embedstore.errors import UsageError
from embedstore.maintain.snapshot import without_documents
from embedstore.settings.refreshing import NEED_DOCUMENTS
from embedstore.store import Store


class EmbedstoreVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learn word vectors from texts or token lists, and give each text the mean of its words'.

    With `store`, the path of an existing store, `fit` takes that store's set `vectors` and changes
    nothing in it; the settings for learning are then ignored. Otherwise the fitted transformer
    holds its vectors, and in `store_bytes_` the counts of words and pairs that `partial_fit` adds
    to. It holds no text, but those counts name even the words that occurred once.

    The output always has `dim` columns: those that a small corpus cannot carry are zero.
    """

    def __init__(
        self,
        dim: int = 300,
        *,
        window: int | Literal["document"] | None = None,
        min_count: int = 5,
        method: str = "soft-pmi",
        subwords: float | None = None,
        stopwords: str | Iterable[str] | None = None,
        tokenizer: str | None = None,
        items: bool = False,
        weighting: str = "frequency",
        store: str | os.PathLike[str] | None = None,
        vectors: str | None = None,
        threads: int | None = None,
        prior: str | os.PathLike[str] | None = None,
        prior_weight: float | None = None,
    ) -> None:
        self.dim = dim
        self.window = window
        self.min_count = min_count
        self.method = method
        self.subwords = subwords
        self.stopwords = stopwords
        self.tokenizer = tokenizer
        self.items = items
        self.weighting = weighting
        self.store = store
        self.vectors = vectors
        self.threads = threads
        self.prior = prior
        self.prior_weight = prior_weight

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        return self._learn(X, None)

    def partial_fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Add texts and refresh. The axes move as little as they can."""
        if hasattr(self, "vectors_") and self.store is None and self.method in NEED_DOCUMENTS:
            raise UsageError(
                f"{self.method} needs all earlier texts, which a transformer does not keep. "
                "Use fit, or keep them in a Store and give its path as store."
            )
        return self._learn(X, getattr(self, "store_bytes_", None))

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Any:
        documents = X if isinstance(X, Sized) else list(X)  # a Series keeps its index
        return self.fit(documents).transform(documents)

    def transform(self, X: Iterable[Any]) -> NDArray[np.float32]:
        """A text with no known word gets zeros."""
        check_is_fitted(self, "vectors_")
        means = self.vectors_.embed(_documents(X), self.weighting)
        return np.pad(means, ((0, 0), (0, self._n_features_out - means.shape[1])))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _learn(self, documents: Iterable[Any], earlier: bytes | None) -> Self:
        if self.store is not None:
            path = self.store.path if isinstance(self.store, Store) else self.store
            self.vectors_ = Store(path, threads=self.threads).vectors(self.vectors)
            self._n_features_out = self.vectors_.dim
            return self
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "store.duckdb"
            if earlier is None:
                Store.create(
                    path,
                    window=self.window,
                    stopwords=self.stopwords,
                    tokenizer=self.tokenizer,
                    items=self.items,
                )
            else:
                path.write_bytes(earlier)
            store = Store(path, threads=self.threads)
            store.add(_documents(documents))
            store.refresh(
                dim=self.dim,
                min_count=self.min_count,
                method=self.method,
                subwords=self.subwords,
                prior="none" if self.prior is None else self.prior,
                prior_weight=self.prior_weight,
            )
            self.vectors_ = store.vectors()
            self.store_bytes_ = without_documents(store.database)
        self._n_features_out = self.dim
        return self


def _documents(given: Any) -> list[Any]:
    if isinstance(given, str) or len(getattr(given, "shape", ())) > 1:
        raise UsageError(
            "Give a sequence of texts or of token lists, such as one column of a table."
        )
    return list(given.to_pylist() if hasattr(given, "to_pylist") else given)
