-- One row per document that wanted(id) names, by its own id or by its record's.
CREATE OR REPLACE TEMP TABLE selected AS
SELECT id, record FROM _store.all_documents
WHERE id IN (SELECT id FROM wanted) OR record IN (SELECT id FROM wanted);

-- One row per id that named nothing.
SELECT id FROM wanted
EXCEPT SELECT id FROM selected
EXCEPT SELECT record FROM selected
ORDER BY id;
