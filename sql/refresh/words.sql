-- One row per word that reaches the minimum count, numbered from the most frequent down.
SELECT
    (row_number() OVER (ORDER BY count DESC, word) - 1)::INTEGER AS position,
    word_id, word, count, word_total::DOUBLE AS word_total, context_total::DOUBLE AS context_total
FROM _store.all_words
WHERE count >= $min_count
ORDER BY position;
