"""Every method, by the name that users give."""

from embedstore.refresh import glove, matrices, soft_pmi, word2vec
from embedstore.refresh.interface import Method
from embedstore.refresh.matrices import svd_of

METHODS = {
    "soft-pmi": Method("pmi", soft_pmi.fit),
    "pmi": svd_of(matrices.pmi, "pmi"),
    "ppmi": svd_of(matrices.ppmi, "pmi"),
    "counts": svd_of(matrices.counts, "weight"),
    "hal": svd_of(matrices.hal, "tokens"),
    "coals": svd_of(matrices.coals, "weight"),
    "hellinger": svd_of(matrices.hellinger, "weight"),
    "lsa": svd_of(matrices.lsa, "tokens"),
    "glove": Method("weight", glove.fit),
    "word2vec-sg": word2vec.SKIP_GRAM,
    "word2vec-cbow": word2vec.CBOW,
}
