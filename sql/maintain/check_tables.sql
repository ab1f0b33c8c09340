CREATE OR REPLACE TEMP TABLE recounted_words AS SELECT * EXCLUDE (word_id) FROM _store.words LIMIT 0;
CREATE OR REPLACE TEMP TABLE recounted_pairs AS FROM _store.pairs LIMIT 0;
