"""Train one peer on tokenised text, on all cores: python -m benchmarks.peers PEER TEXT OUTPUT"""

import os
import sys
import time
from collections import Counter
from itertools import chain
from pathlib import Path

PEERS = {
    "skip-gram": {"sg": 1},
    "cbow": {"sg": 0},
    "tuned-skip-gram": {"sg": 1, "epochs": 15, "sample": 3e-5, "negative": 10},
    "fasttext": None,
    "ppmi-svd": None,
}


def train(peer, text, output):
    """Saves the vectors, and the seconds from before the import to the end of training."""
    start, cores = time.perf_counter(), len(os.sched_getaffinity(0))
    if peer == "fasttext":
        import fasttext

        model = fasttext.train_unsupervised(text, "skipgram", dim=300, thread=cores, verbose=0)
        seconds, words = time.perf_counter() - start, model.words
        vectors = [model[word] for word in words]
    elif peer == "ppmi-svd":
        words, vectors = _ppmi_svd(text)
        seconds = time.perf_counter() - start
    else:
        from gensim.models import Word2Vec

        model = Word2Vec(corpus_file=text, vector_size=300, workers=cores, **PEERS[peer])
        seconds, words, vectors = (
            time.perf_counter() - start,
            model.wv.index_to_key,
            model.wv.vectors,
        )
    import numpy as np

    np.savez(output, seconds=seconds, words=words, vectors=vectors)


def _ppmi_svd(text, window=5):
    """As Levy, Goldberg and Dagan 2015 advise, in scipy and scikit-learn alone."""
    import numpy as np
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    lines = [line.split() for line in Path(text).read_text().splitlines()]
    words = [word for word, count in Counter(chain(*lines)).most_common() if count >= 5]
    places, shape = {word: place for place, word in enumerate(words)}, (len(words),) * 2
    kept = ([places[word] for word in line if word in places] + [-1] * window for line in lines)
    ids, counts = np.fromiter(chain(*kept), np.int32), sparse.csr_array(shape, dtype=np.float32)
    for distance in range(1, window + 1):
        left, right = ids[:-distance], ids[distance:]
        inside = (left >= 0) & (right >= 0)
        weights = np.full(inside.sum(), (window - distance + 1) / window, np.float32)
        counts += sparse.csr_array((weights, (left[inside], right[inside])), shape)
    cells = (counts + counts.T).tocoo()
    totals = cells.sum(axis=1)
    shares = totals**0.75 / (totals**0.75).sum()
    cells.data = np.maximum(np.log(cells.data / totals[cells.row] / shares[cells.col]), 0)
    cells.eliminate_zeros()
    left, values, _ = randomized_svd(cells.tocsr(), 300, random_state=0)
    return words, left * np.sqrt(values)


if __name__ == "__main__":
    train(*sys.argv[1:])
