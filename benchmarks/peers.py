"""Train one peer on tokenised text, on all cores: python -m benchmarks.peers PEER TEXT OUTPUT"""

import os
import sys
import time

PEERS = {
    "skip-gram": {"sg": 1},
    "cbow": {"sg": 0},
    "tuned-skip-gram": {"sg": 1, "epochs": 15, "sample": 3e-5, "negative": 10},
    "fasttext": None,
}


def train(peer, text, output):
    """Saves the vectors, and the seconds from before the import to the end of training."""
    start, cores = time.perf_counter(), len(os.sched_getaffinity(0))
    if peer == "fasttext":
        import fasttext

        model = fasttext.train_unsupervised(text, "skipgram", dim=300, thread=cores, verbose=0)
        seconds, words = time.perf_counter() - start, model.words
        vectors = [model[word] for word in words]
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


if __name__ == "__main__":
    train(*sys.argv[1:])
