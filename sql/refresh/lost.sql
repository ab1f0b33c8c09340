-- One row per word of a set that no longer reaches the minimums.
SELECT word FROM _store.vector_words WHERE name = $name
EXCEPT
SELECT word FROM _store.all_words WHERE count >= $min_count AND documents >= $min_documents
