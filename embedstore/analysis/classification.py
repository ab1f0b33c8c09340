"""Score vectors by how well they tell a store's documents apart."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from embedstore.analysis.wordtests import Score
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.storage.conditions import select_documents
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import set_name
from embedstore.storage.vector_tables import document_vectors
from embedstore.store import Store

_MAX_CLASSES = 1000
"""A label with more values is probably an id, and each class costs time to fit."""
_BYTES_PER_AXIS = 20
"""A document's vector is copied as it is split, scaled and fitted."""


@dataclass(frozen=True)
class Labelled:
    """A seeded 75/25 split of documents, each as the mean of its words' vectors."""

    train: np.ndarray
    test: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray
    total: int
    """Documents with a label, those without a known word included."""

    def predict(self, size: int | None = None) -> np.ndarray:
        """The test labels by logistic regression on the first `size` training documents."""
        labels = self.train_labels[:size]
        if len(set(labels)) < 2:
            return np.full(len(self.test), labels[0])
        model = make_pipeline(StandardScaler(), LogisticRegression(alpha=100, max_iter=2000))
        return np.asarray(model.fit(self.train[:size], labels).predict(self.test))

    def by_class(self, predicted: np.ndarray) -> dict[str, tuple[float, float, float, int]]:
        """Precision, recall, F1 and the number of test documents."""
        classes = sorted(set(self.test_labels))
        table = precision_recall_fscore_support(
            self.test_labels, predicted, labels=classes, zero_division=0, average=None
        )
        rows = zip(classes, *(column.tolist() for column in table), strict=True)
        return {
            str(name): (precision, recall, f1, int(size))
            for name, precision, recall, f1, size in rows
        }


def labelled(store: Store, label: str, vectors: str | None = None) -> Labelled:
    """`label` is a metadata key, or a SQL expression over them."""
    with store.database.read() as connection:
        word_vectors = store.cache.vectors_at(connection, set_name(vectors))
        selection = select_documents(connection, None, label)
        size, classes = connection.execute(
            f"SELECT count(*), count(DISTINCT label::VARCHAR) FROM {selection.table} "
            "WHERE label::VARCHAR <> ''"
        ).fetchall()[0]
        if not 2 <= classes <= min(_MAX_CLASSES, size / 4):
            raise UsageError(
                f"{label} gives {classes:,} classes for {size:,} documents. "
                f"Classification needs from 2 to {_MAX_CLASSES:,}, with several documents each."
            )
        resources = store.database.resources
        resources.require(
            word_vectors.nbytes + size * (_BYTES_PER_AXIS * word_vectors.dim + 32 * classes + 400),
            f"Classifying {size:,} documents",
            "label fewer, with CASE WHEN",
        )
        found = connection.arrow(statement("analysis/labels", selected=selection.table))
        ids, labels = found["id"].to_pylist(), found["label"].to_pylist()
        condition = f"id IN (SELECT id FROM {selection.table} WHERE label::VARCHAR <> '')"
        parts = list(document_vectors(connection, word_vectors, "id", condition, resources, "mean"))
    rows = arrays.positions(ids, (name for part, _ in parts for name in part["id"].to_pylist()))
    if (rows >= 0).sum() < 4:
        raise UsageError("Too few labelled documents have a word with a vector.")
    features = np.concatenate([part[1] for part in parts])[rows[rows >= 0]]
    split = train_test_split(features, np.array(labels)[rows >= 0], test_size=0.25, random_state=0)
    return Labelled(split[0], split[1], split[2], split[3], len(labels))


def classify(store: Store, label: str, vectors: str | None = None) -> list[Score]:
    """Accuracy, and then each class's precision, recall and F1."""
    data = labelled(store, label, vectors)
    predicted = data.predict()
    accuracy = float((predicted == data.test_labels).mean())
    scores = [
        Score(label, "all", "accuracy", accuracy, len(data.train) + len(data.test), data.total)
    ]
    for name, (*values, size) in data.by_class(predicted).items():
        measures = zip(("precision", "recall", "f1"), values, strict=True)
        scores += [Score(label, name, measure, value, size, size) for measure, value in measures]
    return scores


def learning_curves(
    store: Store, label: str, vectors: str | None = None
) -> tuple[list[int], dict[str, list[float]]]:
    """Numbers of training documents, and each class's F1 at those."""
    data = labelled(store, label, vectors)
    smallest = min(5 * len(set(data.train_labels)), len(data.train))
    sizes = sorted(set(np.geomspace(smallest, len(data.train), 7).round().astype(int).tolist()))
    reports = [data.by_class(data.predict(size)) for size in sizes]
    return sizes, {name: [report[name][2] for report in reports] for name in reports[0]}
