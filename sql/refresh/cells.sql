-- One row per stored pair of kept words: its place in the matrix, and its value.
SELECT words.position AS word, contexts.position AS context, ({value})::FLOAT AS value
FROM {pairs} AS pairs
JOIN kept AS words ON words.word_id = pairs.word_id
JOIN kept AS contexts ON contexts.word_id = pairs.context_id;
