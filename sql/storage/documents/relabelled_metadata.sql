-- One row per document whose metadata come (1) or go (-1) by relabel.sql.
SELECT metadata, 1 AS documents FROM {changes}
UNION ALL
SELECT metadata::VARCHAR, -1 FROM _store.all_documents WHERE id IN (SELECT id FROM {changes})
