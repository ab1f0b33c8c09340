-- Empty the store of documents and counts, and of the axes that were solved on them.
CREATE OR REPLACE TABLE _store.documents ({columns});
CREATE OR REPLACE TABLE _store.recent_documents ({columns});
CREATE OR REPLACE TABLE _store.words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE TABLE _store.recent_words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE TABLE _store.pairs AS FROM _store.pairs LIMIT 0;
CREATE OR REPLACE TABLE _store.recent_pairs AS FROM _store.pairs LIMIT 0;
DELETE FROM _store.metadata_kinds;
DELETE FROM _store.axes;
DELETE FROM _store.axis_words;
DELETE FROM _store.axis_affixes;
UPDATE _store.info SET next_word_id = 0, revision = revision + 1;
