"""A window classifier that trains its word vectors too (Collobert et al. 2011)."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import slices

_BATCH = 200
_RATE, _VECTOR_RATE = 0.003, 0.01
"""Adam's step for the layers, and a plain step for the vectors, most of which a batch lacks."""


class TuningClassifier:
    """One hidden layer over the vectors of a window. Its inputs are rows of word numbers."""

    def __init__(self, vectors: Floats, hidden: int, epochs: int) -> None:
        self.vectors, self._hidden, self._epochs = vectors.copy(), hidden, epochs

    def fit(self, windows: NDArray[Any], tags: NDArray[Any]) -> TuningClassifier:
        rng = np.random.default_rng(0)
        self._tags, wanted = np.unique(tags, return_inverse=True)
        sizes = windows.shape[1] * self.vectors.shape[1], self._hidden, len(self._tags)
        self._layers: list[Floats] = []
        for inputs, outputs in pairwise(sizes):
            weights = rng.normal(0, np.sqrt(2 / (inputs + outputs)), (inputs, outputs))
            self._layers += [weights.astype(np.float32), np.zeros(outputs, np.float32)]
        means, squares = ([np.zeros_like(each) for each in self._layers] for _ in range(2))
        orders = (rng.permutation(len(windows)) for _ in range(self._epochs))
        batches = (order[part] for order in orders for part in slices(len(order), _BATCH))
        for step, batch in enumerate(batches, 1):
            of_vectors, of_layers = self._gradients(windows[batch], wanted[batch])
            # A word moves by its mean gradient, or the frequent ones would be flung away.
            uses = np.bincount(windows[batch].ravel())[windows[batch]].astype(np.float32)
            of_vectors *= _VECTOR_RATE / uses[..., None]
            np.subtract.at(self.vectors, windows[batch], of_vectors)
            rate = _RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            for layer, gradient, mean, square in zip(
                self._layers, of_layers, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                layer -= rate * mean / (np.sqrt(square) + 1e-8)
        return self

    def predict(self, windows: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self._tags[self._forward(windows)[2].argmax(axis=1)])

    def _forward(self, windows: NDArray[Any]) -> tuple[Floats, Floats, Floats]:
        first, first_bias, second, second_bias = self._layers
        inputs = self.vectors[windows].reshape(len(windows), -1)
        hidden = np.maximum(inputs @ first + first_bias, 0)
        return inputs, hidden, hidden @ second + second_bias

    def _gradients(
        self, windows: NDArray[Any], wanted: NDArray[Any]
    ) -> tuple[Floats, list[Floats]]:
        """Of the summed cross-entropy."""
        inputs, hidden, outputs = self._forward(windows)
        errors = softmax(outputs, axis=1)
        errors[np.arange(len(wanted)), wanted] -= 1
        inner = errors @ self._layers[2].T * (hidden > 0)
        of_layers = [inputs.T @ inner, inner.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]
        return (inner @ self._layers[0].T).reshape(*windows.shape, -1), of_layers
