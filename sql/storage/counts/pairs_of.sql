-- Rows that add up to the pairs of the words in wanted(word_id) with contexts up to an id. Under a
-- symmetric window a pair is kept with its higher id, so only those in low(word_id) are in others'.
FROM {pairs} WHERE word_id IN (FROM wanted)
UNION ALL
FROM {pairs}
WHERE {mirrored} AND word_id <= {highest} AND context_id IN (FROM low) AND word_id NOT IN (FROM low)
