-- One row per group in batch, with its stored events too. An event that is stored already stays one.
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY id, is_stored, item, mark ORDER BY place) AS copy
    FROM ({events})
    -- Format 1 kept no marks. Its events are known again only as the start of their own source.
    WHERE mark IS NOT NULL OR id NOT IN (
        SELECT id FROM batch JOIN {documents} AS stored USING (id, source)
        WHERE starts_with(batch.text || batch.separator, stored.text || stored.separator)
    )
), united AS (
    FROM numbered
    QUALIFY row_number() OVER (PARTITION BY id, item, mark, copy ORDER BY is_stored DESC) = 1
), groups AS (
    SELECT
        id,
        bool_or(NOT is_stored) AS has_grown,
        list({'item': item, 'mark': mark} ORDER BY
            mark IS NOT NULL, {order}, is_stored DESC, place
        ) AS events
    FROM united
    GROUP BY id
)
SELECT
    batch.id, batch.piece, batch.origin, batch.identity, batch.split, batch.source_row,
    coalesce([event.item FOR event IN groups.events], []) AS text,
    [event.mark FOR event IN groups.events] AS events,
    coalesce(stored.source, batch.source) AS source,
    if(stored.id IS NULL, batch.named, stored.named) AS named,
    CASE
        WHEN stored.id IS NULL THEN nullif(json_merge_patch('{}', coalesce(batch.metadata, '{}'))::VARCHAR, '{}')
        WHEN has_grown THEN nullif(to_json(map_from_entries(list_filter(  -- what no new event contradicts
            map_entries(stored.metadata::MAP(VARCHAR, VARCHAR)),
            lambda entry: batch.metadata IS NULL OR NOT list_contains(json_keys(batch.metadata), entry.key)
                OR entry.value = (batch.metadata::JSON::MAP(VARCHAR, VARCHAR))[entry.key]
        )))::VARCHAR, '{}')
        ELSE stored.metadata::VARCHAR
    END AS metadata
FROM batch
LEFT JOIN groups ON groups.id = batch.id
LEFT JOIN {documents} AS stored ON stored.id = batch.id
ORDER BY batch.position
