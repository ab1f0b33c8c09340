-- One row per key and kind of value among the rows (metadata, documents) of a query, where documents
-- may be negative. A kind depends on the value alone, so these counts can be added and subtracted.
-- What is not settled here but may be a written date keeps its value, for written_kinds.sql.
WITH fields AS (
    SELECT unnest(json_keys(metadata)) AS key, unnest(json_extract_string(metadata, '$.*')) AS field, documents
    FROM ({rows})
    WHERE metadata IS NOT NULL
), classified AS (
    SELECT key, documents, value, CASE
        WHEN value IS NULL OR value IN ('', 'NaN') THEN 'blank'
        WHEN regexp_full_match(value, '0|-?[1-9]\d{0,37}') THEN CASE
            WHEN length(ltrim(value, '-')) <= 15 THEN 'integer'  -- a DOUBLE holds these exactly
            WHEN length(ltrim(value, '-')) <= 18 THEN 'long'
            ELSE 'huge'
        END
        WHEN starts_with(value, '[') AND json_valid(value) THEN 'list'
        WHEN strlen(value) > 48 THEN 'text'
        WHEN lower(value) IN ('true', 'false') THEN 'boolean'
        -- 1.0 and 1.5e-7, as programs write floats. 1e3 may as well be a code.
        WHEN regexp_full_match(value, '-?(0|[1-9]\d{0,14})(\.0+|\.\d+[eE][-+]?\d+|[eE][-+]\d+)') THEN 'float'
        WHEN regexp_full_match(value, '-?(0|[1-9]\d{0,14})\.\d+')
            THEN if(ends_with(value, '0'), 'padded ', 'decimal ') || length(split_part(value, '.', 2))
        WHEN regexp_full_match(value, '[-+]?\d*\.?\d+([eE]\d+)?') THEN 'code'
        -- The cast alone would pass over a last word such as PM.
        WHEN regexp_full_match(value, '\d{4}-\d\d-\d\d([ T][\d:.]+ ?(Z|UTC|[-+][\d:]+)?)?')
            AND try_cast(value AS TIMESTAMP) IS NOT NULL THEN CASE
            WHEN length(value) = 10 THEN 'date'
            WHEN regexp_matches(value, ':\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$') THEN 'zoned time'
            ELSE 'time'
        END
        WHEN NOT regexp_matches(value, '\d[a-z]{0,2}[-/., ]+\w+[-/., ]+\d|[A-Za-z][-/. ]+\d\d?\w*[-/., ]+\d\d') THEN 'text'
    END AS kind
    FROM (SELECT key, trim(field) AS value, documents FROM fields)
)
SELECT key, kind, if(kind IS NULL, value, NULL) AS unsettled, sum(documents)::BIGINT AS documents
FROM classified
GROUP BY ALL
