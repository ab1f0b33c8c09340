-- One row per group: its items in order, and as metadata the columns that its events agree on.
-- Events without a group stay apart, to be counted as empty or refused.
CREATE TABLE baskets AS
SELECT
    min(part) AS part,
    arg_min(row, (part, row)) AS row,
    arg_min(source, part) AS source,
    id,
    list(item ORDER BY
        try_cast(moment AS DOUBLE), try_cast(moment AS HUGEINT), try_cast(moment AS TIMESTAMPTZ),
        try_cast(moment AS TIME), part, row
    ) FILTER (item IS NOT NULL) AS text,
    nullif(json_merge_patch('{}', json_object({shared}))::VARCHAR, '{}') AS metadata
FROM events
GROUP BY id, if(id IS NULL, (part, row), NULL)
ORDER BY ALL;
