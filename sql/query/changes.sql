-- One row per word that a set's last refresh found new, lost or moved, the most frequent first.
SELECT word, change, count, {previous} AS previous
FROM _store.vector_changes
WHERE name = $name
ORDER BY count DESC, word
