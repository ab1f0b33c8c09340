-- One row per slice, in order.
SELECT
    any_value(label)::VARCHAR AS label,
    count(DISTINCT record) AS records,
    count(*) AS documents,
    sum(token_count) AS tokens
FROM {sliced}
GROUP BY slice
ORDER BY slice
