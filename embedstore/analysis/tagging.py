"""Score vectors by how well a window of them finds named entities, against one-hot words."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from embedstore.analysis.tuning import TuningClassifier
from embedstore.analysis.wordtests import PathLike, Score
from embedstore.errors import InputError
from embedstore.query.vectors import Vectors
from embedstore.text.decoding import read_text
from embedstore.text.tokenizer import Tokenizer

_REACH = 2
"""Words seen on each side. More give context, and more weights to learn from few examples."""
_HIDDEN = 64
_EPOCHS = 8
"""More units and epochs raise the scores, and each costs time in proportion."""


def tag_entities(vectors: Vectors, path: PathLike) -> list[Score]:
    """Entity F1 on the last quarter of a CoNLL file, after training on the rest."""
    sentences = _read_conll(path)
    padding = [("", "O")] * _REACH
    words, tags = zip(
        *padding, *(pair for each in sentences for pair in each + padding), strict=True
    )
    places = np.flatnonzero([bool(word) for word in words])
    windows = places[:, None] + np.arange(-_REACH, _REACH + 1)
    cut = sum(map(len, sentences[: len(sentences) * 3 // 4]))
    truth = np.array(tags)[places]
    if len(set(truth[:cut])) < 2:
        raise InputError(f"{path} has too few tagged entities to learn from.")
    spelled, ids = np.unique(Tokenizer(vectors.settings).normalize(words), return_inverse=True)
    rows, width = vectors.rows(spelled.tolist()), windows.shape[1]
    table = np.where(rows[:, None] >= 0, vectors.units[rows], 0) * np.float32(
        np.sqrt(vectors.dim) / 5
    )
    dense = table[ids[windows]].reshape(len(places), -1)
    columns = (ids[windows] * width + np.arange(width)).ravel().astype(np.int32)
    pointers = np.arange(0, len(columns) + 1, width, dtype=np.int32)
    one_hot = csr_array((np.ones(len(columns), np.float32), columns, pointers))
    network = MLPClassifier((_HIDDEN,), max_iter=_EPOCHS, learning_rate_init=0.003, random_state=0)
    classifiers: dict[str, tuple[Any, Any]] = {
        "softmax, vectors": (LogisticRegression(max_iter=300), dense),
        "hidden layer, vectors": (network, dense),
        "hidden layer, trained vectors": (TuningClassifier(table, _HIDDEN, _EPOCHS), ids[windows]),
        "softmax, one-hot": (LogisticRegression(alpha=1 / 30, max_iter=300), one_hot),
        "hidden layer, one-hot": (network, one_hot),
    }
    scores = []
    for name, (model, inputs) in classifiers.items():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            predicted = model.fit(inputs[:cut], truth[:cut]).predict(inputs[cut:])
        value = entity_f1(truth[cut:], predicted, places[cut:])
        covered = len(places) if inputs is one_hot else int((rows[ids[places]] >= 0).sum())
        scores.append(Score(Path(path).name, name, "entity f1", value, covered, len(places)))
    return scores


def entity_f1(
    truth: Sequence[str] | np.ndarray, predicted: Sequence[str] | np.ndarray, places: np.ndarray
) -> float:
    """An entity counts if its type and both ends are right. A gap in `places` ends a sentence."""
    wanted, found = _entities(truth, places), _entities(predicted, places)
    return 2 * len(wanted & found) / max(len(wanted) + len(found), 1)


def _entities(tags: Sequence[str] | np.ndarray, places: np.ndarray) -> set[tuple[str, int, int]]:
    spans: list[tuple[str, int, int]] = []
    for tag, place in zip(tags, places.tolist(), strict=True):
        kind = tag[2:] if tag[1:2] == "-" else tag
        if tag == "O":
            continue
        if spans and spans[-1][::2] == (kind, place - 1) and tag[:2] not in ("B-", "S-", "U-"):
            spans[-1] = kind, spans[-1][1], place
        else:
            spans.append((kind, place, place))
    return set(spans)


def _read_conll(path: PathLike) -> list[list[tuple[str, str]]]:
    """A token per line with its tag in the last column, and a blank line between sentences."""
    lines = [line.split() for line in read_text(path).split("\n")]
    for number, cells in enumerate(lines, 1):
        if len(cells) == 1 and cells[0] != "-DOCSTART-":
            raise InputError(f"{path}, line {number}: expected a token and its tag.")
    runs = groupby(lines, lambda cells: bool(cells) and cells[0] != "-DOCSTART-")
    sentences = [[(cells[0], cells[-1]) for cells in run] for filled, run in runs if filled]
    if len(sentences) < 4:
        raise InputError(f"{path} has fewer than four sentences. Blank lines must separate them.")
    return sentences
