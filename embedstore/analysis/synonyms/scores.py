"""Turn a pair's signs into a likelihood.

Signs interact: occurring together says much about frequent words, and little about rare ones.
So each search has a small network, with one hidden layer. `benchmarks/synonyms.py` fits them.
"""

import json
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from embedstore.analysis.synonyms.company import Company
from embedstore.analysis.synonyms.vocabulary import Vocabulary
from embedstore.numeric.arrays import Longs

Signs = dict[str, NDArray[Any]]


def likelihoods(search: str, signs: Signs) -> NDArray[np.float64]:
    network = json.loads(files(__package__).joinpath("networks.json").read_bytes())[search]
    hidden = np.array(network["hidden bias"])
    for name, (low, high, *weights) in network["signs"].items():
        # Beyond what it was fitted on, a network says anything.
        hidden = hidden + np.outer(np.clip(signs[name], low, high), weights)
    return np.asarray(expit(np.maximum(hidden, 0) @ network["output"] + network["output bias"]))


def stand_in_signs(vocabulary: Vocabulary, company: Company, a: Longs, b: Longs) -> Signs:
    """Whether each `b` is used as if it were its `a`."""
    fits = company.fit(a, b)
    best = np.zeros(len(vocabulary.words), np.float32)
    np.maximum.at(best, b, fits)
    return {
        "fit": np.log(fits + 0.1),
        "focus": np.log(company.focus[a] + 0.1),
        "own focus": np.log(company.focus[b] + 0.1),
        "lead": np.log((fits + 0.1) / (best[b] + 0.1)),
        "cosine": vocabulary.cosines(a, b),
        "has vector": (vocabulary.rows[a] >= 0) & (vocabulary.rows[b] >= 0),
        "count": np.log(vocabulary.counts[a]),
        "own count": np.log(vocabulary.counts[b]),
    }
