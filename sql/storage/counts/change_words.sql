-- Store the changed words. Each moves to the target, so that no large table is updated in place.
DELETE FROM _store.words WHERE word_id IN (SELECT word_id FROM {changed} WHERE NOT is_new);
DELETE FROM _store.recent_words WHERE word_id IN (SELECT word_id FROM {changed} WHERE NOT is_new);
INSERT INTO {target} SELECT * EXCLUDE (position, is_new) FROM {changed};

UPDATE _store.info SET
    next_word_id = next_word_id + (SELECT count(*) FROM {changed} WHERE is_new),
    tokens_changed = tokens_changed + $tokens,
    revision = revision + 1;
