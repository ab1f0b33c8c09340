-- Add word_changes(position, word, count, word_total, context_total) to the words.
-- A changed word moves to {target}, so that no large table is updated in place.
CREATE OR REPLACE TEMP TABLE changed_words AS
SELECT
    changes.position,
    known.word_id IS NULL AS is_new,
    coalesce(
        known.word_id,
        $next_word_id - 1 + sum((known.word_id IS NULL)::INTEGER) OVER (ORDER BY changes.position)
    )::INTEGER AS word_id,
    changes.word,
    changes.count + coalesce(known.count, 0) AS count,
    changes.word_total + coalesce(known.word_total, 0) AS word_total,
    changes.context_total + coalesce(known.context_total, 0) AS context_total
FROM word_changes AS changes
LEFT JOIN _store.all_words AS known ON known.word = changes.word
ORDER BY changes.position;

DELETE FROM _store.words WHERE word_id IN (SELECT word_id FROM changed_words WHERE NOT is_new);
DELETE FROM _store.recent_words WHERE word_id IN (SELECT word_id FROM changed_words WHERE NOT is_new);
INSERT INTO {target} SELECT * EXCLUDE (position, is_new) FROM changed_words;

UPDATE _store.info SET
    next_word_id = next_word_id + (SELECT count(*) FROM changed_words WHERE is_new),
    tokens_changed = tokens_changed + $tokens,
    revision = revision + 1;
