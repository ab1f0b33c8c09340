-- One row per document that has no vector in a table.
SELECT id FROM _store.all_documents ANTI JOIN {table} USING (id)
