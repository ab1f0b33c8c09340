-- One row per word at the minimum count that has changed since the axes were solved, from the most
-- frequent down. unseen is how many occurrences came or went since its vector was made, and is NULL
-- for a word that has none.
SELECT
    word_id, word, words.count, word_total, words.changed,
    coalesce(listed.solved_count, 0) AS solved_count,
    words.revision > $refreshed_revision AS is_recent,
    words.changed - listed.changed AS unseen
FROM _store.all_words AS words
LEFT JOIN (FROM _store.vector_words WHERE name = $name) AS listed USING (word)
WHERE words.count >= $min_count AND words.documents >= $min_documents
    AND words.revision > $solved_revision
ORDER BY words.count DESC, word
