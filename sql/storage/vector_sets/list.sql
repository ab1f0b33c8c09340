-- One row per set of vectors, with the sizes that its last refresh recorded.
SELECT sets.*, coalesce(words, 0) AS words, coalesce(dim, 0) AS dim, coalesce(tokens, 0) AS tokens
FROM _store.vector_sets AS sets
LEFT JOIN refreshes ON refreshes.vectors = name AND refreshed_at = started_at
ORDER BY name
