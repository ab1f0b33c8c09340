"""word2vec (Mikolov et al. 2013), trained by gensim on the stored tokens."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from embedstore.errors import GENSIM, require
from embedstore.numeric.arrays import Floats
from embedstore.refresh.corpus import Corpus
from embedstore.settings import RefreshSettings

_LONGEST_SENTENCE = 10_000
"""gensim ignores what comes after this many words."""
_BASKET_WINDOW = 20
"""A wider one reaches more of a large basket, at a cost in proportion."""


@dataclass(frozen=True)
class _Sentences:
    corpus: Corpus

    def __iter__(self) -> Iterator[list[str]]:
        assert self.corpus.tokens is not None
        ids, offsets = self.corpus.tokens
        words = np.array(self.corpus.rows.words, object)
        for start, stop in pairwise(offsets):
            for first in range(start, stop, _LONGEST_SENTENCE):
                part = ids[first : min(first + _LONGEST_SENTENCE, stop)]
                yield words[part[part >= 0]].tolist()


def fit(corpus: Corpus, settings: RefreshSettings) -> tuple[Floats, list[float]]:
    """Runs differ from one another unless there is one thread."""
    models = require("gensim.models", packages=GENSIM, purpose=f"The method {settings.method}")
    with corpus.progress.task("Training"):
        model = models.Word2Vec(
            _Sentences(corpus),
            vector_size=settings.dim,
            window=max(corpus.settings.left, corpus.settings.right) or _BASKET_WINDOW,
            min_count=1,
            sg=int(settings.method == "word2vec-sg"),
            workers=corpus.resources.threads,
            hashfxn=lambda word: zlib.crc32(word.encode()),
        )
    return model.wv[corpus.rows.words], []
