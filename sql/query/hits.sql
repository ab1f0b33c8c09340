-- One row per row of found(id, similarity), best first.
SELECT id, similarity, source, metadata::VARCHAR AS metadata, text, separator
FROM found
JOIN _store.all_documents USING (id)
ORDER BY similarity DESC, id
