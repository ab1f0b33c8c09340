-- The narrowest type that every value of a key fits. Numbers with leading zeros stay text.
SELECT CASE
    WHEN bool_and(regexp_full_match(value, '-?(0|[1-9]\d{0,17})')) THEN 'BIGINT'
    WHEN bool_and(regexp_full_match(value, '-?(0|[1-9]\d{0,37})')) THEN 'HUGEINT'
    WHEN bool_and(regexp_full_match(value, '-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d+)?')) THEN 'DOUBLE'
    WHEN bool_and(lower(value) IN ('true', 'false')) THEN 'BOOLEAN'
    WHEN bool_and(regexp_full_match(value, '\d{4}-\d\d-\d\d') AND try_cast(value AS DATE) IS NOT NULL)
        THEN 'DATE'
    WHEN bool_and(regexp_matches(value, '^\d{4}-\d\d-\d\d') AND try_cast(value AS TIMESTAMP) IS NOT NULL)
        THEN if(bool_or(regexp_matches(value, ':\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$')), 'TIMESTAMPTZ', 'TIMESTAMP')
    WHEN bool_and(starts_with(value, '[') AND json_valid(value)) THEN 'JSON::VARCHAR[]'
    ELSE 'VARCHAR'
END
FROM (SELECT trim({value}) AS value FROM _store.all_documents)
WHERE value <> '';
