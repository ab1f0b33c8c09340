-- One row: how many stored pairs have both words at the minimum count.
WITH frequent AS (SELECT word_id FROM _store.all_words WHERE count >= $min_count)
SELECT count(*)
FROM {pairs}
WHERE word_id IN (FROM frequent) AND context_id IN (FROM frequent);
