-- From format 1. The metadata's kinds are counted afterwards.
ALTER TABLE _store.documents ADD COLUMN named BOOLEAN;
ALTER TABLE _store.documents ADD COLUMN events VARCHAR[];
ALTER TABLE _store.recent_documents ADD COLUMN named BOOLEAN;
ALTER TABLE _store.recent_documents ADD COLUMN events VARCHAR[];
CREATE OR REPLACE VIEW _store.all_documents AS
SELECT * FROM _store.documents UNION ALL SELECT * FROM _store.recent_documents;

CREATE TABLE _store.metadata_kinds (key VARCHAR, kind VARCHAR, documents BIGINT);
