"""Read under a short lock, and compute under none, what a refresh will save."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from embedstore.cluster import Cluster, connect
from embedstore.errors import NoVectorsError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.products import combine
from embedstore.numeric.resources import Resources, slices
from embedstore.numeric.spool import Spool
from embedstore.numeric.top_k import top_k
from embedstore.refresh.align import ANCHORS, MOST_MOVED, orient
from embedstore.refresh.axes import Axes
from embedstore.refresh.corpus import Corpus, kept_words, read_contexts, read_corpus
from embedstore.refresh.memory import require_memory
from embedstore.refresh.methods import documents, glove, polish, word2vec
from embedstore.refresh.prior.blend import fit_blend, prior_weights
from embedstore.refresh.prior.taking import Pretrained, Prior, read_prior
from embedstore.refresh.project import project, with_spelling
from embedstore.refresh.rows import BLOCK_WORDS, RowReader, Rows
from embedstore.refresh.solve import solve
from embedstore.refresh.stale import Stale
from embedstore.settings import RefreshSettings
from embedstore.settings.refreshing import NEED_DOCUMENTS
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import VectorSet
from embedstore.storage.vector_tables import StoredVectors, read_vectors

_WHOLE_METHODS: dict[str, Callable[[Corpus, RefreshSettings], tuple[Floats, Any]]] = {
    "soft-pmi": polish.fit,
    "hal": documents.hal,
    "lsa": documents.lsa,
    "glove": glove.fit,
    "word2vec-sg": word2vec.fit,
    "word2vec-cbow": word2vec.fit,
}
"""Those that are no function of one row. Each gives all vectors, and any singular values."""
_MEMORY_SHARE = 0.1
"""For vectors that wait for the write lock. The rest is spilled to disk."""


@dataclass(frozen=True)
class Computed:
    words: pa.Table
    """The `word`, `count`, `changed` and `solved_count` of those that were projected."""
    blocks: Spool[Floats]
    """Their vectors in that order, with zeros for a word that got none."""
    dim: int
    moved: list[str]
    axes: Axes | None = None
    """New ones, if they were solved."""
    singular_values: list[float] = field(default_factory=list)
    notices: tuple[str, ...] = ()
    pretrained: Pretrained | None = None


Computation = Callable[[], Computed]
"""The work that is left once the store has been read."""


def read_for_update(
    database: Database,
    connection: Connection,
    stack: ExitStack,
    axes: Axes,
    stale: Stale,
    prior: Prior | None,
) -> Computation:
    """`stack` is to close the scratch files."""
    take_prior = read_prior(connection, prior, stale.words)
    if prior and database.resources.threads > 1:  # a model can load while numba does
        take_prior = stack.enter_context(ThreadPoolExecutor(1)).submit(take_prior).result
    ids = counts.word_ids(connection, arrays.strings(axes.words))
    reader = RowReader(stale.words, ids, 0, connection.info().settings, database)
    stack.enter_context(closing(reader)).read_few(connection)

    def compute() -> Computed:
        pretrained = take_prior()
        projected = _projected(axes, reader, pretrained, database.resources)
        blocks = _spooled(database, stack, projected, len(stale.words))
        moved = _most_changed(stale.words)
        return Computed(stale.words, blocks, len(axes.scales), moved, pretrained=pretrained)

    return compute


def read_for_solve(
    database: Database,
    connection: Connection,
    stack: ExitStack,
    settings: RefreshSettings,
    old: VectorSet | None,
    prior: Prior | None,
    scheduler: str | None,
) -> Computation:
    """The new vectors will be aligned to those of the `old` set."""
    resources, counting = database.resources, connection.info().settings
    require_memory(connection, settings, resources)
    words = kept_words(connection, settings.min_count, settings.min_documents)
    contexts = read_contexts(connection, words[: settings.basis_words], settings.smoothing)
    _require_words(len(words), contexts.total, settings)
    anchors = _anchors(connection, old, settings)
    take_prior = read_prior(connection, prior, words)
    if not settings.is_incremental:
        if scheduler:
            database.progress.notice("This method keeps no axes, so it does not use the cluster.")
        corpus = read_corpus(database, connection, words, settings.method in NEED_DOCUMENTS)
        return lambda: _fit_whole(database, stack, corpus, words, settings, anchors, take_prior())
    ids = arrays.to_numpy(words["word_id"])[: settings.basis_words]
    reader = stack.enter_context(closing(RowReader(words, ids, len(ids), counting, database)))
    reader.read_all(connection)

    def compute() -> Computed:
        cluster = stack.enter_context(connect(scheduler))
        pretrained = take_prior()
        block = reader.leading_block()
        solution = solve(block, contexts, settings, counting, resources, database.progress)
        block = replace(block, cells=None)
        resources.give_back()
        axes = solution.axes
        leading = with_spelling(axes, block, solution.usage, resources)
        if pretrained:
            weights = prior_weights(block.counts, settings.prior_weight)
            blend, leading = fit_blend(leading, pretrained.of(block.words), weights, resources)
            axes = replace(axes, blend=blend)
        orientation = orient(block.words, leading, anchors, resources)
        axes = replace(axes, rotation=orientation.rotation)
        leading = combine(leading, orientation.rotation, resources)
        projected = chain([leading], _projected(axes, reader, pretrained, resources, cluster))
        blocks = _spooled(database, stack, projected, len(words))
        values = solution.singular_values.tolist()
        return Computed(
            words,
            blocks,
            len(values),
            orientation.moved,
            axes,
            values,
            orientation.notices,
            pretrained,
        )

    return compute


def _projected(
    axes: Axes,
    reader: RowReader,
    pretrained: Pretrained | None,
    resources: Resources,
    cluster: Cluster | None = None,
) -> Iterator[Floats]:
    blocks = (
        (rows, pretrained.of(rows.words) if pretrained else None)
        for rows in resources.ahead(reader.other_blocks(), is_slow=bool)
    )
    if cluster is None:
        return (project(axes, rows, resources, theirs) for rows, theirs in blocks)
    spelling = axes.spelling and replace(axes.spelling, fitted=None)  # without what it has derived
    sent, alone = cluster.send(replace(axes, spelling=spelling)), replace(resources, threads=1)
    return cluster.results(
        cluster.submit(_project_on_worker, sent, cluster.send(block), alone) for block in blocks
    )


def _project_on_worker(
    axes: Axes, block: tuple[Rows, Floats | None], resources: Resources
) -> Floats:
    rows, theirs = block
    with resources.blas(1):  # on a copy, since Dask may give the same rows to a second try
        return project(axes, replace(rows, cells=rows.cells.copy()), resources, theirs)


def _fit_whole(
    database: Database,
    stack: ExitStack,
    corpus: Corpus,
    words: pa.Table,
    settings: RefreshSettings,
    anchors: StoredVectors | str | None,
    pretrained: Pretrained | None,
) -> Computed:
    vectors, values = _WHOLE_METHODS[settings.method](corpus, settings)
    norms = arrays.row_norms(vectors)
    vectors[~np.isfinite(norms) | (norms == 0)] = 0  # a length can overflow, or underflow
    if pretrained:
        weights = prior_weights(corpus.rows.counts, settings.prior_weight)
        theirs = pretrained.of(corpus.rows.words)
        _, vectors = fit_blend(vectors, theirs, weights, database.resources)
    orientation = orient(corpus.rows.words, vectors, anchors, database.resources)
    parts = slices(len(vectors), BLOCK_WORDS)
    rotated = (combine(vectors[part], orientation.rotation, database.resources) for part in parts)
    blocks = _spooled(database, stack, rotated, len(vectors))
    return Computed(
        words,
        blocks,
        vectors.shape[1],
        orientation.moved,
        None,
        list(map(float, values)),
        orientation.notices,
        pretrained,
    )


def _anchors(
    connection: Connection, old: VectorSet | None, settings: RefreshSettings
) -> StoredVectors | str | None:
    if old is None:
        return None
    if old.settings.method != settings.method:
        return "method"
    if settings.dim < old.dim or settings.dim > old.dim == old.settings.dim:
        return "dimension"
    return read_vectors(connection, old.name, ANCHORS)


def _spooled(
    database: Database, stack: ExitStack, blocks: Iterator[Floats], words: int
) -> Spool[Floats]:
    spool: Spool[Floats] = Spool(database.path.parent, database.resources.spare * _MEMORY_SHARE)
    stack.callback(spool.close)
    with database.progress.task("Projecting", words) as advance:
        for block in blocks:
            spool.append(block, block.nbytes)
            advance(len(block))
    return spool


def _most_changed(words: pa.Table) -> list[str]:
    """Of those that had vectors. Comparing the vectors themselves would read all the old ones."""
    known = words.filter(words["unseen"].is_valid())
    unseen, now = (arrays.to_numpy(known[column]) for column in ("unseen", "count"))
    return list(
        known["word"].take(arrays.to_arrow(top_k(unseen / np.sqrt(now), MOST_MOVED))).to_pylist()
    )


def _require_words(words: int, total: float, settings: RefreshSettings) -> None:
    if not total:
        raise NoVectorsError(
            "No document has two tokens, so no word has a context. "
            "To see how text is cut up, use add --dry-run."
        )
    if not words and settings.min_documents > 1:
        raise NoVectorsError(
            f"No word is in {settings.min_documents} documents and reaches the minimum count. "
            "Lower --min-documents, or add long documents with --split paragraph."
        )
    if not words:
        raise NoVectorsError(
            f"No word reaches the minimum count of {settings.min_count}. "
            "Add more text, or lower --min-count."
        )
