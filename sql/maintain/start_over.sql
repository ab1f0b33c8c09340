-- Empty the store of documents and counts, and plan to insert every staged row under its own id.
CREATE OR REPLACE TABLE _store.documents ({columns});
CREATE OR REPLACE TABLE _store.recent_documents ({columns});
CREATE OR REPLACE TABLE _store.words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE TABLE _store.recent_words AS FROM _store.words LIMIT 0;
CREATE OR REPLACE TABLE _store.pairs AS FROM _store.pairs LIMIT 0;
CREATE OR REPLACE TABLE _store.recent_pairs AS FROM _store.pairs LIMIT 0;
UPDATE _store.info SET next_word_id = 0, revision = revision + 1;

CREATE OR REPLACE TEMP TABLE plan AS
SELECT position, id || coalesce('#' || piece, '') AS id, if(piece IS NULL, NULL, staged.id) AS record,
    'new' AS action
FROM staged;
