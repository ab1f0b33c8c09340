-- One row per set of vectors.
FROM _store.vector_sets ORDER BY name
