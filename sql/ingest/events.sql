-- One row per event of the groups in batch, and of the stored documents that have their ids.
SELECT id, is_stored, unnest(items) AS item, unnest(events) AS mark, generate_subscripts(items, 1) AS place
FROM (
    SELECT *, string_split(nullif(text, ''), coalesce(separator, ' ')) AS items
    FROM (
        SELECT id, true AS is_stored, text, separator, events FROM {documents} WHERE id IN (SELECT id FROM batch)
        UNION ALL
        SELECT id, false, text, separator, events FROM batch
    )
)
