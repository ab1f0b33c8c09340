-- One row per selected document with a label, in an order that does not depend on their ids.
SELECT id, label::VARCHAR AS label
FROM {selected}
JOIN _store.all_documents USING (id)
WHERE label::VARCHAR <> ''
ORDER BY digest, 2
