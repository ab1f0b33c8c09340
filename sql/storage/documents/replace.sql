-- Put the rewritten documents in the place of both tables.
DROP TABLE _store.documents;
ALTER TABLE _store.rewritten_documents RENAME TO documents;
CREATE OR REPLACE TABLE _store.recent_documents ({columns});
CREATE OR REPLACE VIEW _store.all_documents AS
SELECT * FROM _store.documents UNION ALL SELECT * FROM _store.recent_documents;
