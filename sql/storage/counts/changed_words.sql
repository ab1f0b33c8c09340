-- One row per row of word_changes(position, word, count, documents, word_total, context_total): the
-- word's id and its new numbers.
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
    changes.context_total + coalesce(known.context_total, 0) AS context_total,
    -- A word that comes back starts above any value that it had before.
    abs(changes.count) + coalesce(known.changed, $tokens_changed) AS changed,
    $revision + 1 AS revision,
    changes.documents + coalesce(known.documents, 0) AS documents
FROM word_changes AS changes
LEFT JOIN _store.all_words AS known ON known.word = changes.word
ORDER BY changes.position
