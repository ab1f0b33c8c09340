-- The tables of a new store. Those named recent_* take small changes, because appending to a large
-- table makes DuckDB rewrite its last row group.
CREATE SCHEMA _store;

-- One row.
CREATE TABLE _store.info (
    format_version INTEGER NOT NULL,
    settings JSON NOT NULL,
    stamp UUID NOT NULL,              -- new with every write
    revision BIGINT NOT NULL,         -- grows whenever the counts change
    documents_changed BIGINT NOT NULL, -- documents ever written or deleted
    tokens_changed BIGINT NOT NULL,   -- tokens ever added or subtracted
    next_word_id INTEGER NOT NULL,    -- ids are never reused
    is_snapshot BOOLEAN NOT NULL      -- a copy not written to since, which another may replace
);

-- One row per document, in one of the two tables.
CREATE TABLE _store.documents ({document_columns});
CREATE TABLE _store.recent_documents ({document_columns});
CREATE VIEW _store.all_documents AS
SELECT * FROM _store.documents UNION ALL SELECT * FROM _store.recent_documents;

-- One row per metadata key and kind of value (see metadata/kinds.sql) that some documents have.
CREATE TABLE _store.metadata_kinds (key VARCHAR, kind VARCHAR, documents BIGINT);

-- One row per word that occurs, in one of the two tables. The totals are n(w) and n(c).
CREATE TABLE _store.words (
    word_id INTEGER, word VARCHAR, count BIGINT, word_total BIGINT, context_total BIGINT,
    changed BIGINT,   -- grows with every occurrence that comes or goes
    revision BIGINT,  -- that of its last change
    documents BIGINT  -- how many have it
);
CREATE TABLE _store.recent_words AS FROM _store.words;
CREATE VIEW _store.all_words AS
SELECT * FROM _store.words UNION ALL SELECT * FROM _store.recent_words;

-- One row per pair, grouped by word, with its weight in fixed point. Under a symmetric window
-- only the half with word_id >= context_id is kept.
CREATE TABLE _store.pairs (word_id INTEGER, context_id INTEGER, weight BIGINT);
-- Signed changes that are not yet folded into pairs. A pair may have many rows.
CREATE TABLE _store.recent_pairs AS FROM _store.pairs;

-- One row per set of vectors, with the values of _store.info that it was computed from.
CREATE TABLE _store.vector_sets (
    name VARCHAR, stamp UUID, settings JSON, started_at TIMESTAMP,
    revision BIGINT, documents_changed BIGINT, tokens_changed BIGINT
);
-- One row per set and word: its count at the last refresh and at the last solve, and its value of
-- words.changed when its vector was made.
CREATE TABLE _store.vector_words (
    name VARCHAR, word VARCHAR, count BIGINT, solved_count BIGINT, changed BIGINT
);
-- One row per word that a set's last refresh found new, lost or moved, and a moved one's old vector.
CREATE TABLE _store.vector_changes (
    name VARCHAR, word VARCHAR, change VARCHAR, count BIGINT, previous FLOAT[]
);

CREATE VIEW documents AS SELECT id, text, source, metadata FROM _store.all_documents;
CREATE VIEW unigrams AS SELECT word, count, documents FROM _store.all_words;

-- The default set. Each refresh replaces it, with its own dimension.
CREATE TABLE vectors (word VARCHAR, vector FLOAT[1]);

-- One row per refresh.
CREATE TABLE refreshes (
    vectors VARCHAR, refreshed_at TIMESTAMP, settings JSON,
    documents BIGINT, tokens BIGINT, words BIGINT, dim INTEGER, singular_values DOUBLE[]
);

INSERT INTO _store.info VALUES ($version, $settings, uuid(), 0, 0, 0, 0, false);
