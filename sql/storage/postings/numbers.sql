-- One row per document that meets a condition.
SELECT number FROM _store.all_documents WHERE {condition}
