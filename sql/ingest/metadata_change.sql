-- One row per document whose metadata come (1) or go (-1) by the plan, apart from deleted ones.
SELECT metadata, 1 AS documents FROM plan WHERE action IN ('new', 'rewrite', 'relabel')
UNION ALL
SELECT metadata::VARCHAR, -1 FROM _store.all_documents
WHERE id IN (SELECT id FROM plan WHERE action = 'relabel')
