-- One row per pair, with its recent changes added in. Only the changes need grouping.
(
    SELECT word_id, context_id, coalesce(pairs.weight, 0) + coalesce(recent.weight, 0) AS weight
    FROM _store.pairs
    FULL JOIN (
        SELECT word_id, context_id, sum(weight)::BIGINT AS weight FROM _store.recent_pairs GROUP BY ALL
    ) AS recent USING (word_id, context_id)
    WHERE coalesce(pairs.weight, 0) + coalesce(recent.weight, 0) > 0
)
