-- One row per document that wanted(id) names, by its own id or by its record's.
SELECT id, record FROM _store.all_documents
WHERE id IN (SELECT id FROM wanted) OR record IN (SELECT id FROM wanted)
