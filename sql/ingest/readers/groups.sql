-- One row per chosen group: its items in order, a mark that tells each event from its like, and as
-- metadata the columns that its events agree on. Events without a group stay apart, to be counted as
-- empty or refused.
INSERT INTO baskets BY NAME
WITH marked AS (
    SELECT *, CASE
        WHEN moment IS NULL THEN file_mark
        WHEN regexp_full_match(moment, '-?\d{1,38}(\.0*)?') THEN moment::HUGEINT::VARCHAR
        ELSE coalesce(
            try_cast(moment AS DOUBLE)::VARCHAR,
            try_cast(moment AS TIMESTAMPTZ)::TIMESTAMP::VARCHAR,
            try_cast(moment AS TIME)::VARCHAR
        )
    END AS mark
    FROM events
    LEFT JOIN {files} USING (part)
    WHERE {chosen}
), grouped AS (
    SELECT
        min(part) AS part,
        arg_min(row, (part, row)) AS row,
        arg_min(source, part) AS source,
        id,
        list({'item': item, 'mark': mark} ORDER BY {order}, part, row) FILTER (item IS NOT NULL) AS events,
        json_object({shared}) AS shared  -- null where the events disagree
    FROM (
        FROM (SELECT *, row_number() OVER (PARTITION BY part, id, item, mark ORDER BY row) AS copy FROM marked)
        QUALIFY NOT $append OR id IS NULL OR part = min(part) OVER (PARTITION BY id, item, mark, copy)
    )  -- files that are appended may overlap
    GROUP BY id, if(id IS NULL, (part, row), NULL)
)
SELECT
    part, row, source, id,
    nullif(if($append, shared, json_merge_patch('{}', shared))::VARCHAR, '{}') AS metadata,
    [event.item FOR event IN grouped.events] AS text,
    [event.mark FOR event IN grouped.events] AS events
FROM grouped
ORDER BY part, row;
