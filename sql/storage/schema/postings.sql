-- One row per word and document that has it, in one of the two tables: how often, and the
-- document's length. They hold runs that are in the order of the words, so a scan skips most.
CREATE OR REPLACE TABLE _store.postings (word_id INTEGER, number INTEGER, count INTEGER, length INTEGER);
CREATE OR REPLACE TABLE _store.recent_postings AS FROM _store.postings;
CREATE OR REPLACE VIEW _store.all_postings AS
SELECT * FROM _store.postings UNION ALL SELECT * FROM _store.recent_postings;
