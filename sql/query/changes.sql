-- One row per word that a set's last refresh found new, lost or moved: the first $k of each kind.
SELECT word, change, count, neighbors_kept,
    coalesce(neighbors_gained, []) AS neighbors_gained, coalesce(neighbors_lost, []) AS neighbors_lost
FROM _store.vector_changes
WHERE name = $name
QUALIFY row_number() OVER (PARTITION BY change ORDER BY neighbors_kept, count DESC, word) <= $k
ORDER BY list_position(['new', 'lost', 'moved'], change), neighbors_kept, count DESC, word;
