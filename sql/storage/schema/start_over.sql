-- Empty the store of documents and counts. All tokens count as changed, so every set is due a solve.
UPDATE _store.info SET tokens_changed = tokens_changed + (SELECT coalesce(sum(count), 0) FROM _store.all_words);
CREATE OR REPLACE TABLE _store.documents ({columns});
CREATE OR REPLACE TABLE _store.recent_documents ({columns});
CREATE OR REPLACE TABLE _store.words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE TABLE _store.recent_words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE TABLE _store.pairs AS FROM _store.pairs LIMIT 0;
CREATE OR REPLACE TABLE _store.recent_pairs AS FROM _store.pairs LIMIT 0;
DELETE FROM _store.metadata_kinds;
UPDATE _store.info SET next_word_id = 0, revision = revision + 1;
