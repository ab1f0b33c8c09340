-- From format 1. Afterwards the documents are written anew, and the metadata's kinds counted.
{postings}
INSERT INTO _store.postings {derived};

CREATE TABLE _store.metadata_kinds (key VARCHAR, kind VARCHAR, documents BIGINT);

CREATE OR REPLACE TABLE _store.words AS
SELECT words.*, 0::BIGINT AS changed, 0::BIGINT AS revision, coalesce(listed.documents, 0) AS documents
FROM _store.all_words AS words
LEFT JOIN (SELECT word_id, count(*) AS documents FROM _store.postings GROUP BY word_id) AS listed USING (word_id)
ORDER BY word_id;
CREATE OR REPLACE TABLE _store.recent_words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE VIEW _store.all_words AS
SELECT * FROM _store.words UNION ALL SELECT * FROM _store.recent_words;
CREATE OR REPLACE VIEW unigrams AS SELECT word, count, documents FROM _store.all_words;

-- Sets keep their vectors. They get axes with their next refresh, which is a full one.
DROP TABLE _store.vector_state;
CREATE OR REPLACE TABLE _store.vector_words AS
SELECT name, word, count, count AS solved_count, 0::BIGINT AS changed FROM _store.vector_words;
CREATE OR REPLACE TABLE _store.vector_changes AS
SELECT name, word, change, count, NULL::FLOAT[] AS previous FROM _store.vector_changes WHERE change <> 'moved';
{axes}
