-- One row per stored pair of kept words: its place in the matrix, and its PMI or its weight.
SELECT
    words.position AS word,
    contexts.position AS context,
    if(
        {as_pmi},
        _store.pmi_of(pairs.weight, words.word_total, contexts.context_total, {total}::DOUBLE),
        pairs.weight / {weight_unit}
    )::FLOAT AS value
FROM {pairs} AS pairs
JOIN {kept} AS words ON words.word_id = pairs.word_id
JOIN {kept} AS contexts ON contexts.word_id = pairs.context_id
