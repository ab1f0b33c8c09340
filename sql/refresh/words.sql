-- One row per word that reaches the minimums, from the most frequent down.
SELECT word_id, word, count, word_total, context_total, {changed} AS changed, count AS solved_count
FROM _store.all_words
WHERE count >= $min_count AND {documents} >= $min_documents
ORDER BY count DESC, word
