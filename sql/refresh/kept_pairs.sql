-- One row: about how many stored pairs have both words at the minimum count. A pair may have many
-- rows that are not yet folded.
WITH frequent AS (SELECT word_id FROM _store.all_words WHERE count >= $min_count)
SELECT approx_count_distinct(word_id::BIGINT << 32 | context_id)
FROM (FROM _store.pairs UNION ALL FROM _store.recent_pairs)
WHERE word_id IN (FROM frequent) AND context_id IN (FROM frequent)
