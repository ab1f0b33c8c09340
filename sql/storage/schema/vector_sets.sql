-- One row per set of vectors: what its last refresh made, and what has changed since.
SELECT
    name,
    sets.settings->>'method' AS method,
    (SELECT count(*) FROM _store.vector_words WHERE vector_words.name = sets.name) AS words,
    refreshes.dim,
    started_at AS refreshed_at,
    info.revision <> sets.revision AS stale,
    info.documents_changed - sets.documents_changed AS documents_changed,
    info.tokens_changed - sets.tokens_changed AS tokens_changed,
    coalesce(axes.solved_at, started_at) AS solved_at,
    info.tokens_changed - coalesce(axes.tokens_changed, sets.tokens_changed) AS tokens_changed_since_solve,
    sets.settings
FROM _store.vector_sets AS sets
LEFT JOIN {axes} AS axes USING (name)
CROSS JOIN _store.info
LEFT JOIN refreshes ON refreshes.vectors = name AND refreshes.refreshed_at = started_at
ORDER BY name <> 'default', name
