-- From format 1. The metadata's kinds are counted afterwards.
ALTER TABLE _store.documents ADD COLUMN named BOOLEAN;
ALTER TABLE _store.documents ADD COLUMN events VARCHAR[];
ALTER TABLE _store.recent_documents ADD COLUMN named BOOLEAN;
ALTER TABLE _store.recent_documents ADD COLUMN events VARCHAR[];
CREATE OR REPLACE VIEW _store.all_documents AS
SELECT * FROM _store.documents UNION ALL SELECT * FROM _store.recent_documents;

CREATE TABLE _store.metadata_kinds (key VARCHAR, kind VARCHAR, documents BIGINT);

ALTER TABLE _store.words ADD COLUMN changed BIGINT DEFAULT 0;
ALTER TABLE _store.words ADD COLUMN revision BIGINT DEFAULT 0;
ALTER TABLE _store.recent_words ADD COLUMN changed BIGINT DEFAULT 0;
ALTER TABLE _store.recent_words ADD COLUMN revision BIGINT DEFAULT 0;
CREATE OR REPLACE VIEW _store.all_words AS
SELECT * FROM _store.words UNION ALL SELECT * FROM _store.recent_words;

-- Sets keep their vectors. They get axes with their next refresh, which is a full one.
DROP TABLE _store.vector_state;
CREATE OR REPLACE TABLE _store.vector_words AS
SELECT name, word, count, count AS solved_count, 0::BIGINT AS changed FROM _store.vector_words;
CREATE OR REPLACE TABLE _store.vector_changes AS
SELECT name, word, change, count, NULL::FLOAT[] AS previous FROM _store.vector_changes WHERE change <> 'moved';
{axes}
